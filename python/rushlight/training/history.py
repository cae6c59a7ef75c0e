"""What a training measured."""

import json
from typing import Any


class History(list[dict[str, Any]]):
    """One dict for each epoch. `history["loss"]` lists one metric over all of them."""

    best_epoch: int | None = None  # by the validation, counting from 1

    def __getitem__(self, key: Any) -> Any:
        return [row[key] for row in self] if isinstance(key, str) else super().__getitem__(key)

    def as_json_lines(self) -> str:
        """The text of metrics.jsonl."""
        return "".join(json.dumps(row, default=float) + "\n" for row in self)
