"""A small U-Net that removes noise from digits. Skip connections carry the detail."""

import rushlight as rl
from examples.digits import parser_for, start, write_sheet
from rushlight import nn
from rushlight.nn import functional as F


def block(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, padding=1, bias=False), nn.GroupNorm(4, outputs), nn.ReLU()
    )


class UNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.down = [block(1, 16), block(16, 32)]
        self.waist = block(32, 32)
        self.up = [block(32 + 32, 16), block(16 + 16, 16)]
        self.head = nn.Conv2d(16, 1, 1)

    def forward(self, x: rl.Tensor) -> rl.Tensor:
        skips = []
        for layer in self.down:
            skips.append(layer(x))
            x = F.max_pool2d(skips[-1], 2)
        x = self.waist(x)
        for layer in self.up:
            x = layer(rl.cat([F.interpolate(x, scale_factor=2), skips.pop()], dim=1))
        return rl.sigmoid(self.head(x))


def noisy(images: rl.Tensor) -> rl.Tensor:
    return (images + 0.5 * rl.randn_like(images)).clamp(0, 1)


def main() -> None:
    train, test, options = start(parser_for(__doc__, steps=1000, sheet="runs/denoiser.png"))
    model = UNet()
    optimizer = rl.optim.AdamW(model.parameters())
    schedule = rl.optim.lr_scheduler.OneCycleLR(optimizer, max_lr=0.02, total_steps=options.steps)
    for _ in range(options.steps):
        clean = train.draw(32).images
        optimizer.zero_grad()
        F.mse_loss(model(noisy(clean)), clean).backward()
        optimizer.step()
        schedule.step()

    clean = test.images[:500]
    spoiled = noisy(clean)
    with rl.no_grad():
        cleaned = model(spoiled)
    write_sheet(options.sheet, rl.cat([clean[:12], spoiled[:12], cleaned[:12]]), columns=12)
    print(f"squared error with the noise: {F.mse_loss(spoiled, clean):.4f}")
    print(f"squared error after the U-Net: {F.mse_loss(cleaned, clean):.4f}")


if __name__ == "__main__":
    main()
