// What C++ leaves to Python. rushlight._setup.callbacks registers these once, as the package is
// imported.
#pragma once

#include <pybind11/pybind11.h>

// clang-format off
#define RUSHLIGHT_CALLBACKS(X) \
  /* Tensors */ \
  X(array_ufunc) X(array_function) X(reduce_tensor) X(copy_tensor) X(values_and_indices) \
  /* Modules */ \
  X(members_of) X(attachments_of) X(register_buffer) X(is_buffer) X(apply) X(describe) \
  X(describe_settings) X(register_hook) X(reduce_module) X(module_state) X(restore_attributes) \
  X(has_state_overrides) X(state_dict) X(load_state_dict) X(load_saved_state) \
  /* Optimizers and schedules */ \
  X(fixed_list) X(plain_attributes) X(restore_plain_attributes) X(reduce_optimizer) \
  X(restore_optimizer) X(reduce_schedule) \
  /* Files */ \
  X(encode_value) X(decode_value) X(notes_of) X(task_of) X(attach_task) \
  /* Frozen models */ \
  X(call_following_sizes) X(followed_size) X(followed_shape) X(plain_arguments) X(class_names) \
  X(reduce_frozen)
// clang-format on

namespace rushlight::python {

/// They are never freed, so they can be called for as long as the interpreter runs.
struct Callbacks {
#define RUSHLIGHT_DECLARE(name) pybind11::handle name;
  RUSHLIGHT_CALLBACKS(RUSHLIGHT_DECLARE)
#undef RUSHLIGHT_DECLARE
};

const Callbacks& callbacks();

/// Binds a callback as a special method.
void def_callback(pybind11::handle type, const char* method,
                  pybind11::handle Callbacks::* callback);

void bind_callbacks(pybind11::module_& module);

}  // namespace rushlight::python
