"""A generator and a critic of digits, each with its own optimizer."""

import rushlight as rl
from examples.digits import parser_for, start, write_sheet
from rushlight import nn

NOISE = 32
BATCH = 64


def main() -> None:
    train, test, options = start(parser_for(__doc__, steps=3000, sheet="runs/gan.png"))
    generator = nn.Sequential(
        nn.Linear(NOISE, 32 * 7 * 7), nn.Unflatten(1, (32, 7, 7)), nn.BatchNorm2d(32), nn.ReLU(),
        nn.ConvTranspose2d(32, 16, 4, 2, 1, bias=False), nn.BatchNorm2d(16), nn.ReLU(),
        nn.ConvTranspose2d(16, 1, 4, 2, 1), nn.Sigmoid(),
    )  # fmt: skip
    critic = nn.Sequential(
        nn.Conv2d(1, 16, 4, 2, 1), nn.LeakyReLU(0.2),
        nn.Conv2d(16, 32, 4, 2, 1), nn.LeakyReLU(0.2),
        nn.Flatten(), nn.Linear(32 * 7 * 7, 1),
    )  # fmt: skip
    generator_optimizer = rl.optim.Adam(generator.parameters(), lr=1e-3, betas=(0.5, 0.999))
    critic_optimizer = rl.optim.Adam(critic.parameters(), lr=1e-3, betas=(0.5, 0.999))
    loss, real, fake = nn.BCEWithLogitsLoss(), rl.ones(BATCH, 1), rl.zeros(BATCH, 1)

    for _ in range(options.steps):
        forgeries = generator(rl.randn(BATCH, NOISE))

        critic_optimizer.zero_grad()
        loss(critic(train.draw(BATCH).images), real).backward()
        loss(critic(forgeries.detach()), fake).backward()
        critic_optimizer.step()

        generator_optimizer.zero_grad()
        loss(critic(forgeries), real).backward()
        generator_optimizer.step()

    with rl.no_grad():
        forgeries = generator.eval()(rl.randn(1000, NOISE))
    write_sheet(options.sheet, forgeries[:100], columns=10)
    distance = (forgeries.mean(0) - test.images.mean(0)).abs().mean()
    print(f"distance between the mean images: {distance:.4f}")


if __name__ == "__main__":
    main()
