import copy
import math

import torch
import torch.nn as nn


class Regressor(nn.Module):
    def __init__(self, groups, width=32):
        super().__init__()
        self.embedding = nn.Embedding(groups, 4)
        self.layers = nn.ModuleList([nn.Linear(5, width), nn.Linear(width, width)])
        self.norm = nn.LayerNorm(width)
        self.head = nn.Linear(width, 1)

    def forward(self, x, group):
        x = torch.cat((x.unsqueeze(-1), self.embedding(group)), dim=1)
        for layer in self.layers:
            x = nn.functional.gelu(layer(x))
        return self.head(self.norm(x)).squeeze()


torch.manual_seed(1)
x = torch.linspace(-math.pi, math.pi, 1200)
group = torch.arange(1200) % 3
y = torch.where(group == 0, torch.sin(x), x**2 / 5 - group) + 0.05 * torch.randn(x.size())
held_out = torch.rand(1200) < 0.2

model = Regressor(3)
criterion = nn.MSELoss()
optimizer = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9, weight_decay=1e-5)
scheduler = torch.optim.lr_scheduler.OneCycleLR(optimizer, max_lr=0.03, total_steps=500)
best, best_state = float("inf"), None
for _ in range(500):
    loss = criterion(model(x[~held_out], group[~held_out]), y[~held_out])
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    scheduler.step()
    if loss.item() < best:
        best, best_state = loss.item(), copy.deepcopy(model.state_dict())

model.load_state_dict(best_state)
error = (model(x[held_out], group[held_out]) - y[held_out]).detach().cpu().numpy().std()
print(f"held-out error {error:.3f}")
assert error < 0.08
