import sys

import numpy as np
import torch
import torch.nn as nn
import torch.nn.functional as F
import torch.optim as optim
from torch.optim.lr_scheduler import StepLR


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv1 = nn.Conv2d(1, 10, kernel_size=5)
        self.conv2 = nn.Conv2d(10, 20, kernel_size=5)
        self.drop = nn.Dropout2d(0.1)
        self.fc1 = nn.Linear(320, 50)
        self.fc2 = nn.Linear(50, 10)

    def forward(self, x):
        x = F.relu(F.max_pool2d(self.conv1(x), 2))
        x = F.relu(F.max_pool2d(self.drop(self.conv2(x)), 2))
        x = F.relu(self.fc1(x.view(x.size(0), -1)))
        x = F.dropout(x, 0.2, training=self.training)
        return F.log_softmax(self.fc2(x), dim=1)


torch.manual_seed(1)
device = torch.device("cpu")
digits = np.load(sys.argv[1])
images = (torch.from_numpy(digits["images"]).float() / 255 - 0.13) / 0.31
labels = torch.from_numpy(digits["labels"])
model = Net().to(device)
optimizer = optim.Adadelta(model.parameters(), lr=1.0)
scheduler = StepLR(optimizer, step_size=1, gamma=0.7)

for _ in range(2):
    model.train()
    for rows in torch.randperm(9000).split(64):
        data, target = images[rows].to(device), labels[rows].to(device)
        optimizer.zero_grad()
        F.nll_loss(model(data), target).backward()
        optimizer.step()
    scheduler.step()

model.eval()
with torch.no_grad():
    _, predicted = torch.max(model(images[9000:]).data, 1)
    correct = predicted.eq(labels[9000:].view_as(predicted)).sum().item()
print(f"accuracy {correct / 1000}")
assert correct > 930
