"""The recurrent layers and their cells: PyTorch's signatures over two compiled classes."""

import warnings
from typing import Any

from rushlight._core import Tensor, nn as _compiled
from rushlight.nn.utils import rnn

_WEIGHT_NAMES = "weight_ih_l", "weight_hh_l", "bias_ih_l", "bias_hh_l", "weight_hr_l"


def _mode_of(nonlinearity: str) -> str:
    if nonlinearity not in ("tanh", "relu"):
        raise ValueError(f"nonlinearity must be 'tanh' or 'relu', but got {nonlinearity!r}")
    return f"RNN_{nonlinearity.upper()}"


def _described(layer: Any, **defaults: object) -> str:
    """The sizes, and the settings that differ from these."""
    changed = [
        f"{name}={getattr(layer, name)}"
        for name, default in defaults.items()
        if getattr(layer, name, default) != default
    ]
    return ", ".join([str(layer.input_size), str(layer.hidden_size), *changed])


class RNNBase(_compiled.RNNBase):
    """What `RNN`, `LSTM` and `GRU` share. Weights have names such as `weight_ih_l0_reverse`."""

    def __init__(self, mode: str, *arguments: Any, **options: Any) -> None:
        super().__init__(mode, *arguments, **options)
        if self.dropout > 0 and self.num_layers == 1:
            message = (
                f"dropout={self.dropout} acts between layers, so num_layers=1 leaves it unused"
            )
            warnings.warn(message, stacklevel=3)

    def forward(self, input: Any, hx: Any = None) -> tuple[Any, Any]:
        """Compute the output and the last state, of a tensor or a `PackedSequence`."""
        if not isinstance(input, tuple):
            return super().forward(input, hx)
        fields, state = self._forward_packed(rnn._fields_of(input), hx)
        return rnn._packed_from(fields), state

    @property
    def _all_weights(self) -> list[list[str]]:
        """Their names, by which scripts find the biases to set."""
        names = list(self._weights)
        count = len(names) // (self.num_layers * (1 + self.bidirectional))
        return [names[first : first + count] for first in range(0, len(names), count)]

    @property
    def all_weights(self) -> list[list[Tensor]]:
        """The parameters of each direction of each layer."""
        return [[getattr(self, name) for name in names] for names in self._all_weights]

    def flatten_parameters(self) -> None:
        """Do nothing, as PyTorch does on a CPU."""

    def extra_repr(self) -> str:
        """The sizes, and the settings that are not the defaults."""
        return _described(
            self, proj_size=0, num_layers=1, bias=True, batch_first=False, dropout=0,
            bidirectional=False,
        )  # fmt: skip

    def _has_weight(self, name: str) -> bool:
        return name.startswith(_WEIGHT_NAMES) and name in self._weights

    def __getattr__(self, name: str) -> Any:
        return self._weights[name] if self._has_weight(name) else self.__getattribute__(name)

    def __setattr__(self, name: str, value: Any) -> None:
        if self._has_weight(name):
            self._weights = {name: value}
        else:
            super().__setattr__(name, value)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._weights]


class RNN(RNNBase):
    """h = tanh(W_ih x + b_ih + W_hh h + b_hh), or relu: `output, h = rnn(input, h)`."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        nonlinearity: str = "tanh",
        bias: bool = True,
        batch_first: bool = False,
        dropout: float = 0.0,
        bidirectional: bool = False,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        settings = num_layers, bias, batch_first, dropout, bidirectional, 0, device, dtype
        super().__init__(_mode_of(nonlinearity), input_size, hidden_size, *settings)

    @property
    def nonlinearity(self) -> str:
        """'tanh' or 'relu'."""
        return str(self.mode).removeprefix("RNN_").lower()


class LSTM(RNNBase):
    """Long short-term memory: `output, (h, c) = lstm(input, (h, c))`."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        bias: bool = True,
        batch_first: bool = False,
        dropout: float = 0.0,
        bidirectional: bool = False,
        proj_size: int = 0,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        settings = num_layers, bias, batch_first, dropout, bidirectional, proj_size, device, dtype
        super().__init__("LSTM", input_size, hidden_size, *settings)


class GRU(RNNBase):
    """Gated recurrent units: `output, h = gru(input, h)`."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        bias: bool = True,
        batch_first: bool = False,
        dropout: float = 0.0,
        bidirectional: bool = False,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        settings = num_layers, bias, batch_first, dropout, bidirectional, 0, device, dtype
        super().__init__("GRU", input_size, hidden_size, *settings)


class _Cell(_compiled.RNNCellBase):
    def extra_repr(self) -> str:
        """The sizes, and the settings that are not the defaults."""
        return _described(self, bias=True, nonlinearity="tanh")


class RNNCell(_Cell):
    """One step of an `RNN`: `h = cell(input, h)`."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        bias: bool = True,
        nonlinearity: str = "tanh",
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__(_mode_of(nonlinearity), input_size, hidden_size, bias, device, dtype)

    nonlinearity = RNN.nonlinearity


class LSTMCell(_Cell):
    """One step of an `LSTM`: `h, c = cell(input, (h, c))`."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        bias: bool = True,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__("LSTM", input_size, hidden_size, bias, device, dtype)


class GRUCell(_Cell):
    """One step of a `GRU`: `h = cell(input, h)`."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        bias: bool = True,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__("GRU", input_size, hidden_size, bias, device, dtype)
