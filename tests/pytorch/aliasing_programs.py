"""Random programs of views and writes, run on PyTorch and on Rushlight side by side.

A program is a list of Python statements. PyTorch runs each one first, and those that it refuses are
left out. To try many:  python -m tests.pytorch.aliasing_programs FIRST_SEED COUNT [DEVICE]
"""

import copy
import math
import random
import sys

import numpy as np
import torch

import rushlight as rl

# Each makes images from the images {x}. `weight` and `vector` make leaves that want a gradient.
LAYERS = [
    "F.conv2d({x}, weight({k}, {c}, 3, 3), vector({k}), padding=1)",
    "F.conv2d({x}, weight({k}, {c}, 1, 1))",
    "F.conv2d({x}, weight({c}, 1, 1, 3), padding=(0, 1), groups={c})",
    "F.conv_transpose2d({x}, weight({c}, {k}, 2, 1))",
    "F.conv1d({x}.flatten(2), weight({k}, {c}, 1))",
    "F.max_pool2d({x}, (1, 2), ceil_mode=True)",
    "F.avg_pool2d({x}, 3, 1, 1)",
    "F.adaptive_avg_pool2d({x}, ({k}, 2))",
    "F.adaptive_avg_pool2d({x}, 1)",
    "F.interpolate({x}, scale_factor=2)",
    "F.batch_norm({x}, None, None, vector({c}), vector({c}), training=True, eps=1.0)",
    "F.batch_norm({x}, m.zeros({c}, device=place), m.ones({c}, device=place), vector({c}))",
    # PyTorch 2.13 crashes if channels-last images want no gradient here, but the weight does.
    "F.group_norm({x} + vector(1)[0], 1, vector({c}), vector({c}), eps=1.0)",
    "F.layer_norm({x}, {x}.shape[2:], eps=1.0)",
    "F.pad({x}, (1, 0, 0, 1))",
]
FOLLOWERS = [
    "{x} * 2", "1 - {x}", "-{x}", "{x}.relu()", "{x}.tanh()", "{x}.sigmoid()", "{x} > 0.3",
    "{x} + {y}", "{x} * {y}", "{x} + {x}.mean({d}, keepdim=True)", "{x}.sum({d})",
    "m.where({y} > 0.3, {x}, 1.0)", "{x}.masked_fill({y} > 0.3, 2.0)", "{x}.softmax({d})",
    "m.cat([{x}, {y}], {d})", "m.stack([{x}, {y}], {d})", "{x}.flip({d})", "{x}.clone()",
    "{x}.float()", "m.ones_like({x})", "m.full_like({x}, 3)", "deepcopy({x}.detach() * 1)",
]  # fmt: skip
VIEWS = [
    "{x}.view({shape})", "{x}.reshape({shape})", "{x}.view({shape})", "{x}.reshape({shape})",
    "{x}.view(-1)", "{x}.flatten()", "{x}.flatten({d})", "{x}.flatten(0, {d})", "{x}.contiguous()",
    "{x}.contiguous()", "{x}.transpose({d}, {e})", "{x}.permute({order})", "{x}[{key}]",
    "{x}[{key}]", "{x}.unsqueeze({d})", "{x}.squeeze({d})", "{x}.squeeze()", "{x}[None]",
    "{x}.unsqueeze({d}).expand({expanded})", "{x}.chunk(2, {d})[-1]", "{x}.unbind({d})[0]",
    "{x}.detach()", "{x}.data",
]  # fmt: skip
WRITES = [
    "{x} += 1", "{x}.mul_(0.5)", "{x}.relu_()", "{x}.zero_()", "{x}[{key}] = 1", "{x}.fill_(0.75)",
    "{x} += {y} * 1", "{x}.mul_({y}.clone())", "{x}.copy_({y} * 2)", "{x}[{x} > 0.3] = 0",
    "{x}[[0]] = 1", "{x}.data.mul_(2)", "{x}.detach().add_(1)", "{x}.add_(vector(1)[0])",
]  # fmt: skip
ON_THE_HOST = ["{x}.detach().numpy()[...] = 1", "{x}.detach().numpy()", "{x}.data_ptr()"]


class Side:
    """One library's variables."""

    def __init__(self, library, seed, place):
        self.library, self.place = library, place
        self.numbers = np.random.default_rng(seed)
        self.leaves = []
        self.names = {"m": library, "F": library.nn.functional, "deepcopy": copy.deepcopy}
        self.names |= {"weight": self.leaf, "vector": self.leaf, "constant": self.constant}
        self.names |= {"place": place, "penalty": self.penalty}

    def constant(self, *shape):
        values = self.numbers.uniform(-1, 1, shape).astype(np.float32)
        return self.library.tensor(values, device=self.place)

    def leaf(self, *shape):
        self.leaves.append(self.constant(*shape).requires_grad_())
        return self.leaves[-1]

    def penalty(self, loss):
        slopes = self.library.autograd.grad(loss, self.leaves, create_graph=True, allow_unused=True)
        return sum(slope.reshape(-1).tanh().sum() for slope in slopes if slope is not None)

    def run(self, statement):
        exec(statement, self.names)


class Program:
    def __init__(self, seed, place):
        self.random = random.Random(seed)
        self.theirs, self.ours = Side(torch, seed, "cpu"), Side(rl, seed, place)
        self.writes = WRITES + (ON_THE_HOST if place == "cpu" else [])
        self.statements = []
        self.variables = []
        self.layer_inputs = set()  # by the address of their memory
        self.has_gradients = True

    def run(self, statement):
        """Whether PyTorch accepts the statement. Rushlight must then accept it too."""
        state, leaves = self.theirs.numbers.bit_generator.state, len(self.theirs.leaves)
        try:
            self.theirs.run(statement)
        except (RuntimeError, IndexError, ValueError, TypeError) as error:
            if "view size is not compatible" in str(error):
                self.check_is_refused(statement)
            self.theirs.numbers.bit_generator.state = state
            del self.theirs.leaves[leaves:]
            return False
        self.statements.append(statement)
        self.ours.run(statement)
        return True

    def check_is_refused(self, statement):
        try:
            self.ours.run(statement)
        except RuntimeError:
            return
        raise AssertionError(f"only PyTorch refuses {statement}")

    def tensor(self, name):
        return self.theirs.names[name]

    def memory_of(self, name):
        return self.tensor(name).untyped_storage().data_ptr()

    def pick(self):
        """A variable, most often a recent one."""
        return self.variables[-1 - int(self.random.random() ** 2 * len(self.variables))]

    def some_shape(self, sizes):
        """The same elements: neighbouring axes are merged, and others split."""
        shape = []
        for own in sizes:
            size = own * shape.pop() if shape and self.random.random() < 0.35 else own
            factor = self.random.choice([1, 2, 3])
            splits = size % factor == 0 and self.random.random() < 0.25
            shape += [factor, size // factor] if splits else [size]
        return [*shape[:3], math.prod(shape[3:])] if len(shape) > 4 else shape

    def some_subscript(self, size):
        start = self.random.randrange(size)
        stop = self.random.randrange(start, size) + 1
        return self.random.choice([":", ":", str(start), f"{start}:{stop}", f"{start}::2"])

    def filled_in(self, template, x):
        shape, choose = self.tensor(x).shape, self.random
        d, e = (choose.randrange(max(len(shape), 1)) for _ in range(2))
        key = [self.some_subscript(size) for size in shape[: d + 1]]
        return template.format(
            x=x,
            y=choose.choice([name for name in self.variables if self.tensor(name).shape == shape]),
            c=shape[1] if len(shape) > 1 else 1,
            k=choose.randint(1, 4),
            d=d,
            e=e,
            shape=self.some_shape(shape),
            order=choose.sample(range(len(shape)), len(shape)),
            key=", ".join(key) or "...",
            expanded=[*shape[:d], 2, *shape[d:]],
        )

    def define(self, expression):
        name = f"t{len(self.variables)}"
        if self.run(f"{name} = {expression}"):
            self.variables.append(name)
        return name in self.variables

    def add_layer(self, x):
        images = self.tensor(x)
        if images.ndim != 4 or not images.is_floating_point():
            return
        layer = self.filled_in(self.random.choice(LAYERS), x)
        self.layer_inputs.add(self.memory_of(x))
        if self.define(layer) and "batch_norm" in layer:
            self.avoid_pytorchs_batch_norm_fault(images, self.tensor(self.variables[-1]))

    def avoid_pytorchs_batch_norm_fault(self, images, result):
        """2.13 errs if channels-last images or gradients have odd strides along axes of size 1."""
        if result.requires_grad:
            result.register_hook(row_major)
        usual = torch.empty(images.shape, memory_format=torch.channels_last).stride()
        if images.is_contiguous(memory_format=torch.channels_last) and not images.is_contiguous():
            self.has_gradients &= images.stride() == usual

    def add_write(self, x):
        # What PyTorch makes of a write to elements that share their memory is undefined.
        if 0 in self.tensor(x).stride():
            return
        statement = self.filled_in(self.random.choice(self.writes), x)
        version, values = self.tensor(x)._version, self.tensor(x).detach().clone()
        self.run(statement)
        # A layer may keep a copy of its input, which a write behind autograd's back does not reach.
        is_hidden = ".data" in "".join(self.statements) or self.tensor(x)._version == version
        if is_hidden and self.memory_of(x) in self.layer_inputs:
            self.has_gradients &= self.tensor(x).equal(values)

    def add_steps(self, count):
        for _ in range(count):
            x = self.pick()
            kind = self.random.choices(["layer", "follower", "view", "write"], [1, 2, 6, 3])[0]
            if kind == "layer":
                self.add_layer(x)
            elif kind == "write":
                self.add_write(x)
            elif self.tensor(x).ndim < 6:
                templates = VIEWS if kind == "view" else FOLLOWERS
                self.define(self.filled_in(self.random.choice(templates), x))

    def add_backward_pass(self):
        """Its gradients become variables."""
        terms = [
            f"({name} * constant(*{name}.shape)).sum()"
            for name in self.variables
            if self.tensor(name).requires_grad and self.random.random() < 0.6
        ]
        if not terms or not self.has_gradients or not self.run(f"loss = {' + '.join(terms)}"):
            return
        # After a write, a view's own gradient depends on which tensor counts as its base.
        hooked, watched = self.pick(), self.pick()
        if self.tensor(hooked).requires_grad and self.tensor(hooked)._version == 0:
            self.run(f"{hooked}.register_hook(lambda g: (g.flatten() * 2).view(g.shape))")
        if self.random.random() < 0.25:
            self.run("loss = loss + penalty(loss)")
        if self.tensor(watched).requires_grad and self.tensor(watched)._version == 0:
            self.run(f"{watched}.retain_grad()")
        if not self.run("loss.backward()"):
            return
        for number, leaves in enumerate(zip(self.ours.leaves, self.theirs.leaves, strict=True)):
            check_gradient(f"leaf {number}", *leaves)
        for name in dict.fromkeys([watched, "t0"]):
            tensor = self.tensor(name)
            keeps_grad = tensor.retains_grad or (name == "t0" and tensor.is_leaf)
            if keeps_grad and tensor.grad is not None:
                tensor.grad = with_definite_strides(tensor.grad, tensor)
                self.define(f"{name}.grad")

    def compare(self):
        for name in self.variables:
            check_alike(name, self.ours.names[name], self.tensor(name))

    def play(self):
        sizes = [self.random.choice([1, 2, 2, 3, 4, 4]) for _ in range(4)]
        order = self.random.choice([*[[0, 1, 2, 3]] * 4, [0, 3, 1, 2], [0, 1, 3, 2]])
        wanted = self.random.random() < 0.7
        self.define(f"constant(*{sizes}).permute({order}).detach().requires_grad_({wanted})")
        self.add_layer("t0")
        self.add_steps(self.random.randint(2, 10))
        self.add_backward_pass()
        self.add_steps(self.random.randint(0, 4))
        self.compare()


def row_major(gradient):
    return None if gradient is None else gradient.clone(memory_format=torch.contiguous_format)


def with_definite_strides(gradient, tensor):
    """Along an axis of size one, PyTorch leaves a leaf's gradient whichever stride it came with."""
    if not tensor.is_leaf or torch.empty_like(tensor).stride() != tensor.stride():
        return row_major(gradient)
    assert all(
        size == 1 or a == b
        for size, a, b in zip(tensor.shape, gradient.stride(), tensor.stride(), strict=True)
    )
    return gradient.as_strided(tensor.shape, tensor.stride())


def check_values(name, ours, theirs):
    # A clone's memory is the host's to read, and the tensor's own stays as it was.
    values, expected = ours.detach().clone().cpu().numpy(), theirs.detach().numpy()
    assert values.shape == expected.shape and values.dtype == expected.dtype, name
    error = np.abs(values.astype(float) - expected).max()
    assert error <= 1e-4 * max(np.abs(expected.astype(float)).max(), 1), f"{name} is off by {error}"


def check_gradient(name, ours, theirs):
    if theirs.grad is not None:
        check_values(f"the gradient of {name}", ours.grad, theirs.grad)


def check_alike(name, ours, theirs):
    for fact in "stride", "is_contiguous":
        found, expected = getattr(ours, fact)(), getattr(theirs, fact)()
        assert found == expected, f"{name}.{fact}() is {found}, not {expected}, for {ours.shape}"
    assert ours.requires_grad == theirs.requires_grad, f"{name}.requires_grad"
    check_values(name, ours, theirs)


def check_program(seed, place="cpu"):
    program = Program(seed, place)
    try:
        program.play()
    except Exception as error:
        error.add_note("\n".join([f"in the program of seed {seed}:", *program.statements]))
        raise


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:3])
    for seed in range(first, first + count):
        check_program(seed, *sys.argv[3:])
    print(f"{count} programs agree")
