"""Fine-tune a new head on ResNet-18, with the ImageNet weights that timm publishes.

It needs `pip install huggingface-hub`, and downloads 47 MB the first time.
"""

from huggingface_hub import hf_hub_download

import rushlight as rl
from examples.digits import parser_for, start
from rushlight import nn
from rushlight.models import resnet18

IMAGENET = rl.Preparation(mean=(0.485, 0.456, 0.406), std=(0.229, 0.224, 0.225))


def as_photos(digits: rl.Tensor) -> rl.Tensor:
    """Larger, in colour, and normalised as the network's training images were."""
    return IMAGENET(nn.functional.interpolate(digits, size=64).expand(-1, 3, -1, -1))


def main() -> None:
    parser = parser_for(__doc__, steps=1000)
    parser.add_argument("--images", type=int, default=5000, help="how many to learn from")
    parser.add_argument("--save", metavar="MODEL", help="write the tuned network to this file")
    train, test, options = start(parser)

    model = resnet18()
    model.load(hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors"))
    example = as_photos(train.images[:1])

    # The body stays as it is, so each image needs to pass through it only once.
    model.fc = nn.Identity()
    body = rl.freeze(model, example)
    train, test = (
        split._replace(
            images=rl.cat([body(as_photos(x)) for x in split.images[:count].split(100)]),
            labels=split.labels[:count],
        )
        for split, count in [(train, options.images), (test, 1000)]
    )

    model.fc = head = nn.Linear(512, 10)
    optimizer = rl.optim.AdamW(head.parameters(), lr=0.1)
    schedule = rl.optim.lr_scheduler.CosineAnnealingLR(optimizer, options.steps)
    for _ in range(options.steps):
        features, labels = train.draw(100)
        optimizer.zero_grad()
        nn.functional.cross_entropy(head(features), labels).backward()
        optimizer.step()
        schedule.step()

    if options.save:
        model.save(options.save, example, classes=range(10), preparation=IMAGENET)
    print(f"test accuracy: {test.accuracy_of(head.eval()):.4f}")


if __name__ == "__main__":
    main()
