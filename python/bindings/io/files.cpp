#include "bindings/io/files.h"

#include <pybind11/stl/filesystem.h>

#include <ostream>

#include "bindings/nn/layer_class.h"
#include "bindings/support/values.h"
#include "rushlight/nn/module_file.h"

namespace rushlight::python {
namespace {

std::filesystem::path path_from(const py::object& file, std::string_view role) {
  if (!py::isinstance<py::str>(file) && !py::isinstance<py::bytes>(file) &&
      !py::hasattr(file, "__fspath__"))
    refuse_argument(role, "a path or a binary file", file);
  return py::module_::import("os").attr("fspath")(file).cast<std::filesystem::path>();
}

/// Calls read(source), for a path, a binary file object, or the bytes themselves.
template <class Read>
auto read_from(const py::object& file, const Read& read, std::string_view role = "path") {
  const py::object contents = py::hasattr(file, "read") ? file.attr("read")() : file;
  if (py::isinstance<py::str>(contents) && !contents.is(file))
    refuse_argument(role, "a path or a binary file", file);
  if (!py::hasattr(file, "read") && PyObject_CheckBuffer(file.ptr()) == 0)
    return read(path_from(file, role));
  const py::bytes bytes = py::reinterpret_steal<py::object>(PyBytes_FromObject(contents.ptr()));
  if (!bytes) throw py::error_already_set();
  return read(std::as_bytes(std::span(std::string_view(bytes))));
}

/// Passes blocks of bytes on to a binary file object.
class FileObjectBuffer final : public std::streambuf {
 public:
  explicit FileObjectBuffer(py::handle file) : file_(file) {}

 protected:
  std::streamsize xsputn(const char* bytes, std::streamsize count) override {
    call_python(file_.attr("write"), py::make_tuple(py::bytes(bytes, count)));
    return count;
  }

 private:
  py::handle file_;
};

/// An Attachment of rushlight._io.attachments.
class PythonAttachment final : public Stateful {
 public:
  explicit PythonAttachment(py::object attachment) : attachment_(std::move(attachment)) {}

  std::string kind() const override { return attachment_.attr("kind").cast<std::string>(); }
  Value saved_state() override { return to_value(attachment_.attr("saved_state")()); }
  void restore_state(const Value& saved) override try {
    attachment_.attr("restore_state")(from_value(saved));
  } catch (const py::error_already_set& error) {
    if (!error.matches(PyExc_Exception)) throw;
    fail(ErrorKind::Format, "the saved state does not fit: ", std::string(py::repr(error.value())));
  }
  std::vector<Tensor> parameters() const override {
    return tensors_from(attachment_.attr("parameters")(), "params");
  }
  std::function<void()> undoer() override { return attachment_.attr("undoer")(); }

 private:
  py::object attachment_;
};

}  // namespace

Named<std::shared_ptr<Stateful>> reflected_attachments(py::handle self) {
  Named<std::shared_ptr<Stateful>> attachments;
  for (auto& [name, attachment] : callbacks().attachments_of(self).cast<Named<py::object>>())
    attachments.emplace_back(std::move(name),
                             std::make_shared<PythonAttachment>(std::move(attachment)));
  return attachments;
}

void write_to(const py::object& file, const std::function<void(const Destination&)>& write,
              std::string_view role) {
  if (!py::hasattr(file, "write")) return write(path_from(file, role));
  FileObjectBuffer buffer(file);
  std::ostream stream(&buffer);
  stream.exceptions(std::ios::badbit);  // which lets the file's own exception through
  write(&stream);
}

void save_module(const FreezeOptions& options, const py::object& module, const py::object& file,
                 const py::object& example) {
  if (example.is_none() && (options.classes || options.preparation)) {
    fail(ErrorKind::Value,
         "save: classes and a preparation belong to a graph, which needs an example");
  }
  const auto graph =
      example.is_none() ? std::nullopt : std::optional(graph_of(module, example, options));
  const Value state = to_value(call_python(module.attr("state_dict"), py::tuple()));
  const Value notes = to_value(callbacks().notes_of(module));
  write_to(file, [&](const Destination& destination) {
    nn::save_state(module.cast<const nn::Module&>(), state.as<Value::Dict>("a state_dict"),
                   graph ? &*graph : nullptr, notes, destination);
  });
}

nn::SkippedKeys load_module(const nn::Module& module, const py::object& file, bool strict) {
  const py::object self = py::cast(&module);
  std::optional<nn::StateLoader> loader;
  if (callbacks().has_state_overrides(self).cast<bool>()) {
    loader = {py::list(self.attr("state_dict")()).cast<std::vector<std::string>>(),
              [&](const Value::Dict& state) {
                return call_python(callbacks().load_saved_state,
                                   py::make_tuple(self, from_value(state), strict))
                    .cast<nn::SkippedKeys>();
              }};
  }
  Value notes;
  nn::SkippedKeys skipped = read_from(file, [&](const Source& source) {
    return nn::load_state(module, source, strict, loader ? &*loader : nullptr, &notes);
  });
  // A model that took only some of the weights is about to learn something else.
  const bool is_whole = skipped.missing_keys.empty() && skipped.unexpected_keys.empty();
  if (const Value* task = notes.find("task"); task != nullptr && is_whole)
    callbacks().attach_task(self, from_value(*task));
  return skipped;
}

void bind_files(py::module_& module) {
  module.def(
      "_write_file",
      [](const py::object& file, const py::bytes& contents) {
        write_to(file, [&](const Destination& destination) {
          write_whole(destination,
                      [&](std::ostream& stream) { stream << std::string_view(contents); });
        });
      },
      "file"_a, "contents"_a, "Write to a binary file object, or replace a file atomically.");
  module.def(
      "save",
      [](const py::object& object, const py::object& file) {
        const Value value = to_value(object);
        write_to(file, [&](const Destination& destination) { save(value, destination); }, "f");
      },
      "obj"_a, "f"_a,
      "Write tensors, arrays and plain values, nested in dicts and lists, atomically.");
  module.def(
      "load",
      [](const py::object& file, std::optional<Device> device,
         std::optional<bool> /*weights_only*/) {
        const Value value = read_from(file, load, "f");
        return from_value(!device ? value : value.map([&](const Value& leaf) {
          return leaf.is<Tensor>() && leaf.label.empty() ? Value(to(leaf.as<Tensor>(), *device))
                                                         : leaf;
        }));
      },
      "f"_a, "map_location"_a = py::none(), py::kw_only(), "weights_only"_a = py::none(),
      "What `save` was given, or a dict of the weights of any safetensors file. It runs no code.");
  module.def(
      "load_model",
      [](const py::object& file, std::optional<Device> device) {
        return Frozen(read_from(file, load_graph), device.value_or(Device()));
      },
      "path"_a, "device"_a = py::none(),
      "A model that was saved with an example, frozen. It needs no class.");
}

}  // namespace rushlight::python
