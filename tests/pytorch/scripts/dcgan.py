import sys

import numpy as np
import torch
from torch import nn, optim


def init_weights(module):
    name = module.__class__.__name__
    if name.find("Conv") != -1:
        nn.init.normal_(module.weight.data, 0.0, 0.02)
    elif name.find("BatchNorm") != -1:
        module.weight.data.normal_(1.0, 0.02)
        module.bias.data.fill_(0)


torch.manual_seed(1)
images = torch.tensor(np.load(sys.argv[1])["images"], dtype=torch.float32).div_(127.5).sub_(1)
generator = nn.Sequential(
    nn.ConvTranspose2d(16, 32, 7, bias=False),
    nn.BatchNorm2d(32),
    nn.ReLU(True),
    nn.ConvTranspose2d(32, 16, 4, 2, 1, bias=False),
    nn.BatchNorm2d(16),
    nn.ReLU(True),
    nn.ConvTranspose2d(16, 1, 4, 2, 1),
    nn.Tanh(),
).apply(init_weights)
discriminator = nn.Sequential(
    nn.Conv2d(1, 16, 4, 2, 1, bias=False),
    nn.LeakyReLU(0.2, inplace=True),
    nn.Conv2d(16, 32, 4, 2, 1, bias=False),
    nn.BatchNorm2d(32),
    nn.LeakyReLU(0.2, inplace=True),
    nn.Conv2d(32, 1, 7, bias=False),
    nn.Sigmoid(),
).apply(init_weights)
criterion = nn.BCELoss()
optimizer_g = optim.Adam(generator.parameters(), lr=2e-3, betas=(0.5, 0.999))
optimizer_d = optim.Adam(discriminator.parameters(), lr=2e-3, betas=(0.5, 0.999))

for _ in range(400):
    discriminator.zero_grad()
    label = torch.full((32,), 1.0, dtype=torch.float)
    criterion(discriminator(images[torch.randint(len(images), (32,))]).view(-1), label).backward()
    fake = generator(torch.randn(32, 16, 1, 1))
    criterion(discriminator(fake.detach()).view(-1), label.fill_(0)).backward()
    optimizer_d.step()

    generator.zero_grad()
    criterion(discriminator(fake).view(-1), label.fill_(1)).backward()
    optimizer_g.step()

with torch.no_grad():
    samples = generator(torch.randn(500, 16, 1, 1))
mean_error = (samples.mean(dim=0) - images.mean(dim=0)).abs().mean().item()
variety = (samples.std(dim=0).mean() / images.std(dim=0).mean()).item()
print(f"mean error {mean_error:.3f}, variety {variety:.3f}")
assert mean_error < 0.2 and variety > 0.7  # untrained: 0.84 and 0.21
