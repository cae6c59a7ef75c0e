// The Tensor class: its facts, its gradient, and what Python expects of any value.
#include <pybind11/typing.h>

#include "bindings/autograd/numpy_arrays.h"
#include "bindings/autograd/tensor_hooks.h"
#include "bindings/graph/sizes.h"
#include "bindings/support/bindings.h"

namespace rushlight::python {
namespace {

void bind_dtype(py::module_& module) {
  py::enum_<DType> dtype(module, "dtype", "The type of a tensor's elements.");
  for (const DType value : kDTypes) dtype.value(name_of(value), value);
  dtype.def_property_readonly("is_floating_point", is_floating)
      .def_property_readonly("itemsize", size_of);
  py::delattr(dtype, "__index__");  // or it would pass for a size
  for (const char* method : {"__repr__", "__str__"}) {
    dtype.attr(method) =
        py::cpp_function([](DType self) { return text("rushlight.", self); }, py::is_method(dtype));
  }
}

py::handle size_class;

void bind_size(py::module_& module) {
  const py::object tuple_class = py::type::of(py::tuple());
  const py::object type = py::type::of(tuple_class)(
      "Size", py::make_tuple(tuple_class),
      py::dict("__module__"_a = "rushlight._core", "__slots__"_a = py::tuple(),
               "__doc__"_a = "A tensor's shape: a tuple."));
  type.attr("numel") =
      py::cpp_function([](const Dims& self) { return self.product(); }, py::name("numel"),
                       py::is_method(type), "The product of the sizes.");
  module.attr("Size") = type;
  size_class = type;
}

py::typing::Tuple<int, py::ellipsis> shape_of(const Tensor& tensor) {
  SizeWatch* watch = SizeWatch::current();
  return watch == nullptr ? size_class(tensor.shape()) : followed_shape(*watch, tensor);
}

/// An int, or while freeze() follows the sizes, an object that acts as one.
using SizeObject = py::typing::Union<py::int_>;

SizeObject size_along(const Tensor& tensor, Index dim) {
  SizeWatch* watch = SizeWatch::current();
  return watch == nullptr ? py::cast(tensor.size(dim))
                          : followed_size(*watch, tensor, resolve_axis("size", dim, tensor.rank()));
}

SizeObject element_count(const Tensor& tensor) {
  SizeWatch* watch = SizeWatch::current();
  return watch == nullptr ? py::cast(tensor.numel())
                          : followed_shape(*watch, tensor).attr("numel")();
}

const Dims& strides_of(const Tensor& tensor) {
  note_plain_size(tensor);
  return tensor.array().strides();
}

/// The buffer belongs to a NumPy view, so it stays valid even if the tensor is given other data.
void enable_buffer_protocol(PyHeapTypeObject* type) {
  type->ht_type.tp_as_buffer = &type->as_buffer;
  type->as_buffer.bf_getbuffer = [](PyObject* self, Py_buffer* view, int flags) {
    view->obj = nullptr;
    // torch.asarray is such a reader: it takes the bytes for a flat run of floats.
    if ((flags & PyBUF_ND) == 0) {
      py::set_error(PyExc_BufferError,
                    "a tensor is no plain run of bytes; pass its numpy() or a memoryview of it");
      return -1;
    }
    const auto array =
        py::reinterpret_steal<py::object>(PyObject_CallMethod(self, "numpy", nullptr));
    return array ? PyObject_GetBuffer(array.ptr(), view, flags) : -1;
  };
}

std::string describe(const Tensor& self) {
  std::string notes = self.device().is_cpu() ? "" : text(", device='", self.device().name(), "'");
  if (self.numel() == 0 && self.rank() > 1)
    notes += text(", size=", std::string(py::str(py::cast(self.shape()))));
  if (self.dtype() != DType::Float32 && self.dtype() != DType::Int64 &&
      self.dtype() != DType::Bool) {
    notes += text(", dtype=rushlight.", self.dtype());
  }
  if (self.requires_grad()) {
    const std::string history = self.history();
    notes += self.is_leaf() ? ", requires_grad=True"
                            : text(", grad_fn=<", history.substr(0, history.find('(')), '>');
  }
  const py::str values = py::module_::import("numpy").attr("array2string")(
      values_for_numpy(self), "precision"_a = 4, "separator"_a = ", ", "prefix"_a = "tensor(",
      "floatmode"_a = "maxprec_equal");
  return text(self.is_parameter() ? "Parameter containing:\n" : "", "tensor(", std::string(values),
              notes, ')');
}

void bind_facts(TensorClass& tensor) {
  tensor.def_property_readonly("shape", shape_of, "The size of each dimension.")
      .def_property_readonly(
          "ndim", [](const Tensor& self) { return self.rank(); }, "The number of dimensions.")
      .def_property_readonly(
          "dtype", [](const Tensor& self) { return self.dtype(); }, "The type of the elements.")
      .def_property_readonly(
          "device", [](const Tensor& self) { return self.device(); }, "Where the memory lies.")
      .def("size", shape_of, "The shape, or the size of one dimension.")
      .def("size", size_along, "dim"_a)
      .def(
          "dim", [](const Tensor& self) { return self.rank(); }, "The number of dimensions.")
      .def("numel", element_count, "The number of elements.")
      .def("stride", strides_of, "The strides, in elements.")
      .def(
          "stride",
          [](const Tensor& self, Index dim) {
            return strides_of(self)[resolve_axis("stride", dim, self.rank())];
          },
          "dim"_a)
      .def("nelement", element_count, "The number of elements.")
      .def(
          "is_contiguous", [](const Tensor& self) { return self.array().is_contiguous(); },
          "Whether the elements lie in row-major order, without gaps.")
      .def(
          "is_floating_point", [](const Tensor& self) { return is_floating(self.dtype()); },
          "Whether the elements are floats of any size.")
      .def(
          "element_size", [](const Tensor& self) { return size_of(self.dtype()); }, "In bytes.")
      .def(
          "data_ptr",
          [](const Tensor& self) { return reinterpret_cast<std::uintptr_t>(self.host_data()); },
          "The address of the first element.");
}

void bind_gradient(TensorClass& tensor) {
  tensor
      .def_property(
          "requires_grad", [](const Tensor& self) { return self.requires_grad(); },
          [](const Tensor& self, bool wanted) { self.set_requires_grad(wanted); },
          "Whether ops on this tensor are recorded for autograd.")
      .def(
          "requires_grad_",
          [](const Tensor& self, bool wanted) { return self.set_requires_grad(wanted); },
          "requires_grad"_a = true, "Set `requires_grad`, and return this tensor.")
      .def_property(
          "grad", [](const Tensor& self) { return MaybeTensor(self.grad()); },
          [](const Tensor& self, const MaybeTensor& gradient) {
            self.set_grad(to_store(gradient));
          },
          "The sum of the gradients that backward passes have left here, or None.")
      .def_property(
          "data", [](const Tensor& self) { return self.data(); },
          [](const Tensor& self, const Tensor& data) { self.set_data(to_store(data)); },
          "The same memory, without history. Autograd does not notice writes through it.")
      .def_property_readonly(
          "is_leaf", [](const Tensor& self) { return self.is_leaf(); },
          "Whether no recorded op made this tensor.")
      .def_property_readonly(
          "grad_fn",
          [](const Tensor& self) {
            return self.is_leaf() ? std::nullopt : std::optional(self.history());
          },
          "The op that made this tensor, as text, or None for a leaf.")
      .def(
          "detach", [](const Tensor& self) { return self.detach(); },
          "The same memory, without history.")
      .def_property_readonly(
          "_version", [](const Tensor& self) { return self.array().version(); },
          "How many times the memory was written in place.")
      .def(
          "detach_",
          [](const Tensor& self) {
            self.detach_();
            return self;
          },
          "Drop this tensor's history.")
      .def(
          "retain_grad", [](const Tensor& self) { self.retain_grad(); },
          "Fill in `grad` although this is no leaf.")
      .def(
          "backward",
          [](const Tensor& self, const MaybeTensor& gradient, std::optional<bool> retain_graph,
             bool create_graph) { self.backward(gradient, retain_graph, create_graph); },
          "gradient"_a = py::none(), "retain_graph"_a = py::none(), "create_graph"_a = false,
          "Add to the `grad` of every leaf behind this tensor. A single value needs no "
          "`gradient`. With `create_graph` the gradients have a history.");
}

void bind_protocols(TensorClass& tensor) {
  const auto number = [](const Tensor& self) { return py::cast(self.item()); };
  tensor
      .def(
          "item", [](const Tensor& self) { return self.item(); },
          "The value of a tensor with one element.")
      .def("__bool__", [](const Tensor& self) { return self.item().real() != 0; })
      .def("__float__", [](const Tensor& self) { return self.item().real(); })
      .def("__int__", [=](const Tensor& self) { return py::int_(number(self).attr("__int__")()); })
      .def("__index__",
           [](const Tensor& self) {
             if (is_floating(self.dtype()) || self.numel() != 1) {
               fail(ErrorKind::DType, "only one integer can be an index, but got ", self.dtype(),
                    " of shape ", self.shape());
             }
             return self.item().integer();
           })
      .def("__format__",
           [=](const Tensor& self, const py::str& spec) -> py::str {
             return (self.rank() == 0 ? number(self) : py::str(describe(self)))
                 .attr("__format__")(spec);
           })
      .def("__len__",
           [](const Tensor& self) {
             if (self.rank() == 0)
               fail(ErrorKind::DType, "len: a tensor without dimensions has no length");
             note_plain_size(self, 0);
             return self.size(0);
           })
      .def("__iter__",
           [](const Tensor& self) -> py::typing::Iterator<Tensor> {
             if (self.rank() == 0)
               fail(ErrorKind::DType, "iter: a tensor without dimensions has no items");
             note_plain_size(self, 0);
             const py::module_ builtins = py::module_::import("builtins");
             return builtins.attr("map")(py::cast(self).attr("__getitem__"),
                                         builtins.attr("range")(self.size(0)));
           })
      .def("__contains__",
           [](const Tensor& self, const Operand& value) {
             return any(eq(self, value)).item().real() != 0;
           })
      .def("__copy__",
           [](const Tensor& self) {
             return self.is_parameter() ? Tensor::parameter(self, self.requires_grad())
                                        : self.detach().set_requires_grad(self.requires_grad());
           })
      .def("__repr__", describe);
  def_callback(tensor, "__reduce__", &Callbacks::reduce_tensor);
  def_callback(tensor, "__deepcopy__", &Callbacks::copy_tensor);
}

}  // namespace

TensorClass bind_tensor(py::module_& module) {
  bind_dtype(module);
  bind_size(module);
  TensorClass tensor(
      module, "Tensor", py::custom_type_setup([](PyHeapTypeObject* type) {
        enable_buffer_protocol(type);
        enable_collection_of_hooks(type);
      }),
      "An array of up to six dimensions, which can record its history for autograd.");
  tensor
      .def(py::init([](const py::object& data) {
             const bool is_size =
                 py::isinstance<py::int_>(data) || py::isinstance(data, size_class);
             return (is_size ? zeros(data.cast<Dims>()) : tensor_from(data, DType::Float32)).impl();
           }),
           "data"_a, "A float32 copy of the data or, given sizes, zeros of that shape.")
      .def(py::init([](const py::args& sizes) {
        return zeros(sizes.empty() ? Dims{0} : dims_from(sizes)).impl();
      }));
  bind_facts(tensor);
  bind_gradient(tensor);
  bind_hooks(module, tensor);
  bind_protocols(tensor);

  py::class_<ParameterImpl, TensorImpl, std::shared_ptr<ParameterImpl>>(
      module, "Parameter",
      "A tensor that modules find among their attributes, and that optimizers train.")
      .def(py::init([](const Tensor& data, bool requires_grad) {
             return std::static_pointer_cast<ParameterImpl>(
                 Tensor::parameter(to_store(data), requires_grad).impl());
           }),
           "data"_a, "requires_grad"_a = true);
  return tensor;
}

}  // namespace rushlight::python
