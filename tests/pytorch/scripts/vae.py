import sys

import numpy as np
import torch
from torch import nn
from torch.nn import functional as F


class VAE(nn.Module):
    def __init__(self):
        super().__init__()
        self.encoder = nn.Sequential(
            nn.Flatten(), nn.Linear(784, 200), nn.SiLU(), nn.Linear(200, 20)
        )
        self.decoder = nn.Sequential(nn.Linear(10, 200), nn.SiLU(), nn.Linear(200, 784))

    def forward(self, x):
        mu, logvar = self.encoder(x).chunk(2, dim=-1)
        std = torch.exp(0.5 * logvar)
        return torch.sigmoid(self.decoder(mu + torch.randn_like(std) * std)), mu, logvar


def negative_elbo(model, x):
    reconstruction, mu, logvar = model(x)
    mismatch = F.binary_cross_entropy(reconstruction, x.view(-1, 784), reduction="sum")
    return (mismatch - 0.5 * torch.sum(1 + logvar - mu.pow(2) - logvar.exp())) / len(x)


torch.manual_seed(1)
images = torch.as_tensor(np.load(sys.argv[1])["images"]) / 255.0
model = VAE()
optimizer = torch.optim.AdamW(model.parameters(), lr=2e-3)
for _ in range(4):
    for start in range(0, 9000, 64):
        optimizer.zero_grad(set_to_none=True)
        negative_elbo(model, images[start : min(start + 64, 9000)]).backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 100.0)
        optimizer.step()

with torch.no_grad():
    loss = negative_elbo(model.eval(), images[9000:])
print(f"negative ELBO {loss:.1f}")
assert loss < 145
