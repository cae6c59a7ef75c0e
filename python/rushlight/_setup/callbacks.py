"""The Python functions that the compiled module calls. bindings/support/callbacks.h names them."""

from typing import Any

import rushlight as rl
from rushlight import _core
from rushlight._graph import sizes
from rushlight._io import attachments, notes, pickling, values
from rushlight._ops import numpy_dispatch, results
from rushlight.nn import _hooks, _reflection, _state_dicts
from rushlight.optim._fixed_list import FixedList


# These two name `rl.training` only when they are called, since it is imported on first use.
def _task_of(model: object) -> object:
    return rl.training.Task.of(model)


def _attach_task(module: object, fields: Any) -> None:
    rl.training.Task.from_dict(fields).attach_to(module)


def register() -> None:
    _core._register_callbacks(
        # Tensors
        array_ufunc=numpy_dispatch.array_ufunc,
        array_function=numpy_dispatch.array_function,
        reduce_tensor=pickling.reduce_tensor,
        copy_tensor=pickling.copy_tensor,
        values_and_indices=results.ValuesAndIndices,
        # Modules
        members_of=_reflection.members_of,
        attachments_of=_reflection.attachments_of,
        register_buffer=_reflection.register_buffer,
        is_buffer=_reflection.is_buffer,
        apply=_reflection.apply,
        describe=_reflection.describe,
        describe_settings=_reflection.describe_settings,
        register_hook=_hooks.register,
        reduce_module=pickling.reduce_module,
        module_state=pickling.module_state,
        restore_attributes=pickling.restore_attributes,
        has_state_overrides=_state_dicts.has_overrides,
        state_dict=_state_dicts.state_dict,
        load_state_dict=_state_dicts.load_state_dict,
        load_saved_state=_state_dicts.load_saved,
        # Optimizers and schedules
        fixed_list=FixedList,
        plain_attributes=attachments.plain_attributes,
        restore_plain_attributes=attachments.restore_plain_attributes,
        reduce_optimizer=pickling.reduce_optimizer,
        restore_optimizer=pickling.restore_optimizer,
        reduce_schedule=pickling.reduce_schedule,
        # Files
        encode_value=values.encode,
        decode_value=values.decode,
        notes_of=notes.notes_of,
        task_of=_task_of,
        attach_task=_attach_task,
        # Frozen models
        call_following_sizes=sizes.call_following_sizes,
        followed_size=sizes.followed_size,
        followed_shape=sizes.followed_shape,
        plain_arguments=sizes.plain_arguments,
        class_names=values.class_names,
        reduce_frozen=pickling.reduce_frozen,
    )
