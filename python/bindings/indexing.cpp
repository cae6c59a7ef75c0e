// Subscripts, as in NumPy.
#include "bindings.h"

namespace rushlight::python {
namespace {

Tensor subscript(Tensor x, const py::object& key) {
  const py::tuple items =
      py::isinstance<py::tuple>(key) ? py::tuple(key) : py::tuple(py::make_tuple(key));
  const Index consumed = std::ranges::count_if(items.begin(), items.end(), [](py::handle item) {
    return !item.is_none() && !item.is(py::ellipsis());
  });
  if (consumed > x.rank())
    fail(ErrorKind::Range, "index: ", consumed, " indices are too many for shape ", x.shape());
  Index skipped = x.rank() - consumed;
  Index dim = 0;
  for (const py::handle item : items) {
    if (item.is_none()) {
      x = unsqueeze(x, dim++);
    } else if (item.is(py::ellipsis())) {
      dim += std::exchange(skipped, 0);
    } else if (py::isinstance<py::slice>(item)) {
      py::ssize_t start = 0, stop = 0, step = 0, length = 0;
      if (!item.cast<py::slice>().compute(x.size(dim), &start, &stop, &step, &length))
        throw py::error_already_set();
      x = narrow(x, dim++, length > 0 ? start : 0, length, step);
    } else {
      x = select(x, dim, item.cast<Index>());
    }
  }
  return x;
}

}  // namespace

void bind_indexing(py::module_& /*module*/, TensorClass& tensor) {
  tensor.def("__getitem__", subscript)
      .def("__setitem__", [](const Tensor& self, const py::object& key, const Operand& value) {
        copy_(subscript(self, key), value);
      });
}

}  // namespace rushlight::python
