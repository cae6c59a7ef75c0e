#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <typeinfo>
#include <vector>

#include "rushlight/error.h"
#include "rushlight/files.h"

namespace rushlight::nn {

class Module;

enum class MemberKind : std::uint8_t {
  Parameter,
  Buffer,
  TransientBuffer,  ///< left out of state_dict()
  Child,
};

struct Member {
  std::string name;
  MemberKind kind;
  Tensor tensor;                   ///< unless it is a child
  std::shared_ptr<Module> module;  ///< if it is one
  bool incidental = false;  ///< found in a plain list: it counts only if it has no other name
};

/// The names that a load passed over.
struct SkippedKeys {
  /// Fails if there are any. `what` says what they name.
  void reject_any(std::string_view what) const;
  std::vector<std::string> missing_keys, unexpected_keys;
};

/// A layer or a whole model. Subclasses register their members and override forward().
class Module {
 public:
  Module() = default;
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;
  virtual ~Module() = default;

  virtual Tensor forward(const Tensor& input);
  /// Calls forward(), so that an error inside names this layer.
  Tensor operator()(const Tensor& input);

  /// The forward pass with any arguments and any result, which a MultiModule overrides. By default
  /// it takes one tensor, for forward().
  virtual Value forward_all(const Value::List& arguments);
  /// Calls forward_all(), so that an error inside names this layer.
  Value call(const Value::List& arguments);
  /// False for a MultiModule.
  virtual bool is_tensor_to_tensor() const { return true; }

  /// This module's own members. All that follows is built on it.
  virtual std::vector<Member> members() const;

  // Names are paths, such as "features.3.weight". A member reached twice is listed once.
  Named<std::shared_ptr<Module>> named_children() const;
  Named<std::shared_ptr<Module>> named_descendants() const;
  Named<Tensor> named_parameters(bool recurse = true) const;
  Named<Tensor> named_buffers(bool recurse = true) const;
  std::vector<Tensor> parameters() const;

  /// Parameters and buffers under all their names, detached and not copied.
  Named<Tensor> state_dict() const;
  /// Copies values in. Everything is checked before anything changes.
  SkippedKeys load_state_dict(const Named<Tensor>& state, bool strict = true) const;
  /// Those checks alone.
  SkippedKeys check_state_dict(const Named<Tensor>& state, bool strict = true) const;

  /// The optimizers and schedules that this module itself holds.
  virtual Named<std::shared_ptr<Stateful>> attachments() const { return attachments_; }
  /// Writes state_dict() and, if the model has attachments, their states and the random
  /// generator's.
  void save(const Destination& destination) const;
  /// These two add a graph of the forward pass, with which load_model() needs no class.
  void save(const Destination& destination, const Tensor& example,
            const DynamicDims& dynamic_dims = {});
  void save(const Destination& destination, const Graph& graph) const;
  /// Reads what save() wrote, or plain safetensors. If this fails, nothing has changed.
  SkippedKeys load(const Source& source, bool strict = true) const;

  /// Sets `training` here and in every descendant.
  virtual void train(bool mode);
  void eval() { train(false); }
  void zero_grad(bool set_to_none = true) const;
  /// Moves the parameters, their gradients and the buffers. Each stays the tensor that it was.
  void to(Device device) const;
  /// Of the first parameter or buffer. Without one, nothing.
  std::optional<Device> device() const;
  /// Converts those of them that hold floats, in the same way.
  void to(DType dtype) const;
  /// Of the first parameter. Without one, nothing.
  std::optional<DType> dtype() const;

  /// This module, if its forward() is that of Layer or of one of the Presets that derive from it.
  /// Any other subclass may compute something else.
  template <class Layer, class... Presets>
  Layer* exactly() {
    if (dynamic_cast<Layer*>(this) == nullptr) return nullptr;
    const std::type_info& owner = forward_owner();
    return ((owner == typeid(Layer)) || ... || (owner == typeid(Presets)))
               ? static_cast<Layer*>(this)
               : nullptr;
  }

  /// Replaces a child of that name, if there is one.
  template <class Layer>
  std::shared_ptr<Layer> register_module(const std::string& name, std::shared_ptr<Layer> module) {
    set_child(name, module);
    return module;
  }

  /// Makes an optimizer or a schedule part of what save() and load() cover.
  template <class Kind>
  std::shared_ptr<Kind> attach(std::string name, std::shared_ptr<Kind> attachment) {
    std::erase_if(attachments_, [&](const auto& entry) { return entry.first == name; });
    attachments_.emplace_back(std::move(name), attachment);
    return attachment;
  }

  bool training = true;

 protected:
  /// `slot` is a field of this module. It may be undefined, and may be assigned to later.
  void register_parameter(std::string name, Tensor& slot);
  void register_buffer(std::string name, Tensor& slot);
  virtual const std::type_info& forward_owner() const { return typeid(*this); }

  Named<std::shared_ptr<Module>> children_;

 private:
  struct Slot {
    std::string name;
    MemberKind kind;
    Tensor* tensor;
  };

  void set_child(const std::string& name, std::shared_ptr<Module> module);

  std::vector<Slot> slots_;
  Named<std::shared_ptr<Stateful>> attachments_;
};

/// While it lives, errors on this thread name `module` by its path in the outermost running one.
class Running final : public ErrorContext {
 public:
  explicit Running(const Module& module);
  ~Running() override;
  std::string place() const override;

 private:
  std::string path() const;
  const Module& module_;
  std::size_t depth_ = 1;
};

/// Drops the gradients or, if they are to stay, fills them with zeros.
void clear_gradients(Inputs tensors, bool set_to_none);

}  // namespace rushlight::nn
