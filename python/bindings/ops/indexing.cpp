// Subscripts as in NumPy, and the functions that index by tensors.
#include "autograd/watcher.h"
#include "bindings/autograd/numpy_arrays.h"
#include "bindings/support/bindings.h"

namespace rushlight::python {
namespace {

/// One entry between the brackets.
struct Entry {
  explicit Entry(py::handle item) : object(item) {
    if (item.is_none() || item.is(py::ellipsis()) || py::isinstance<py::slice>(item)) return;
    if (PyLong_CheckExact(item.ptr())) {
      position = argument_as<Index>("an index", item);
      return;
    }
    tensor = py::isinstance<TensorImpl>(item) ? item.cast<Tensor>() : index_tensor_from(item);
    if (is_floating(tensor.dtype())) {
      fail(ErrorKind::Range,
           "index: only integers, slices, None, ..., and arrays of integers or bools can index, "
           "but got ",
           tensor.dtype(), " values");
    }
    if (tensor.rank() == 0 && !is_mask()) position = std::exchange(tensor, {}).item().integer();
  }

  /// NumPy's bytes are positions, and an empty list has no dtype of its own.
  static Tensor index_tensor_from(py::handle item) {
    const Tensor values =
        py::isinstance<py::array>(item) ? to_tensor(item, "an index") : tensor_from(item, {});
    return values.dtype() == DType::UInt8 || (values.numel() == 0 && is_floating(values.dtype()))
               ? to(values, DType::Int64)
               : values;
  }

  bool is_mask() const { return tensor.defined() && tensor.dtype() == DType::Bool; }
  Index dims_consumed() const {
    if (object.is_none() || object.is(py::ellipsis())) return 0;
    return is_mask() ? tensor.rank() : 1;
  }

  py::handle object;
  std::optional<Index> position;
  Tensor tensor;
};

/// A key, taken apart into a view and the index tensors that remain to be applied to it.
class Subscript {
 public:
  Subscript(Tensor x, const py::object& key) : view_(std::move(x)) {
    const py::tuple items =
        py::isinstance<py::tuple>(key) ? py::tuple(key) : py::tuple(py::make_tuple(key));
    std::vector<Entry> entries;
    Index unnamed_dims = view_.rank();
    for (const py::handle item : items) unnamed_dims -= entries.emplace_back(item).dims_consumed();
    const Index ellipses = std::ranges::count_if(
        entries, [](const Entry& entry) { return entry.object.is(py::ellipsis()); });
    if (unnamed_dims < 0 || ellipses > 1) {
      fail(ErrorKind::Range, "index: shape ", view_.shape(), " takes at most ", view_.rank(),
           " indices and one ..., but got ", view_.rank() - unnamed_dims, " and ", ellipses);
    }
    for (const Entry& entry : entries) apply(entry, unnamed_dims);
    // Last, so that the rank never rises above the result's.
    for (const Index dim : new_dims_) {
      view_ = unsqueeze(view_, dim);
    }
  }

  Tensor read() const { return has_indices() ? take(view_, indices_, adjoining()) : view_; }

  void write(const Operand& values) const {
    has_indices() ? put_(view_, indices_, adjoining(), values) : copy_(view_, values);
  }

 private:
  void apply(const Entry& entry, Index unnamed_dims) {
    const Index dim = std::ssize(indices_) - std::ssize(new_dims_);
    if (entry.position) {
      view_ = select(view_, dim, *entry.position);
    } else if (entry.is_mask()) {
      apply_mask(entry.tensor, dim);
    } else if (entry.tensor.defined()) {
      indices_.push_back(entry.tensor);
    } else if (entry.object.is(py::ellipsis())) {
      indices_.resize(indices_.size() + unnamed_dims);
    } else {
      if (entry.object.is_none()) {
        new_dims_.push_back(std::ssize(indices_));
      } else {
        view_ = sliced(entry.object.cast<py::slice>(), dim);
      }
      indices_.emplace_back();
    }
  }

  Tensor sliced(const py::slice& slice, Index dim) const {
    py::ssize_t start = 0, stop = 0, step = 0, length = 0;
    if (!slice.compute(view_.size(dim), &start, &stop, &step, &length))
      throw py::error_already_set();
    if (Watcher* watcher = Watcher::current()) {
      for (const py::object& bound :
           {py::object(slice.attr("start")), py::object(slice.attr("stop"))}) {
        if (!bound.is_none() &&
            std::abs(py::float_(bound).cast<double>()) > static_cast<double>(view_.size(dim)))
          watcher->clamp_slice(view_.size(dim));
      }
    }
    return narrow(view_, dim, length > 0 ? start : 0, length, step);
  }

  void apply_mask(const Tensor& mask, Index dim) {
    if (mask.shape() !=
        view_.shape().slice(static_cast<int>(dim), static_cast<int>(dim) + mask.rank())) {
      fail(ErrorKind::Range, "index: a mask of shape ", mask.shape(), " does not fit dim ", dim,
           " of shape ", view_.shape());
    }
    if (mask.rank() == 0) view_ = unsqueeze(view_, dim);
    for (Tensor& positions : nonzero_by_dim(mask)) indices_.push_back(std::move(positions));
  }

  bool has_indices() const { return std::ranges::any_of(indices_, &Tensor::defined); }

  /// Whether no whole dimension lies between two indexed ones.
  bool adjoining() const {
    const auto first = std::ranges::find_if(indices_, &Tensor::defined);
    return std::ranges::is_partitioned(first, indices_.end(), &Tensor::defined);
  }

  Tensor view_;
  std::vector<Index> new_dims_;
  std::vector<Tensor> indices_;  ///< for each dim of the view so far; undefined for a whole one
};

void assign_number(const Tensor& self, const py::object& key, Scalar number) {
  const Tensor mask = as_operand(key);
  if (mask.defined() && mask.dtype() == DType::Bool && mask.shape() == self.shape() &&
      self.dtype() == DType::Float32) {
    copy_(self, masked_fill(self, mask, number));  // which needs no list of positions
  } else {
    Subscript(self, key).write(number);
  }
}

void assign(const Tensor& self, const py::object& key, const py::object& value) {
  if (py::isinstance<TensorImpl>(value)) return Subscript(self, key).write(value.cast<Tensor>());
  if (!py::isinstance<py::array>(value)) {
    if (const auto number = as_scalar(value)) return assign_number(self, key, *number);
  }
  Subscript(self, key).write(tensor_from(value, self.dtype()));
}

void def_scatter(py::module_& module, TensorClass& tensor, const std::string& name, Write write,
                 const char* doc) {
  def_both(
      module, tensor, name.c_str(),
      [=](const Tensor& x, Index dim, const Tensor& index, const Operand& source) {
        return scatter(x, dim, index, source, write);
      },
      "dim"_a, "index"_a, "src"_a, doc);
  tensor.def((name + '_').c_str(),
             [=](const Tensor& x, Index dim, const Tensor& index, const Operand& source) {
               return scatter_(x, dim, index, source, write);
             },
             "dim"_a, "index"_a, "src"_a, text("`", name, "` in place.").c_str());
}

}  // namespace

void bind_indexing(py::module_& module, TensorClass& tensor) {
  tensor
      .def("__getitem__",
           [](const Tensor& self, const py::object& key) { return Subscript(self, key).read(); })
      .def("__setitem__", assign);
  def_both(module, tensor, "gather", gather, "dim"_a, "index"_a,
           "result[i, j] = input[index[i, j], j], for dim 0.");
  def_both(
      module, tensor, "index_select",
      [](const Tensor& x, Index dim, const Tensor& index) {
        if (index.rank() > 1) {
          fail(ErrorKind::Shape, "index_select: the indices must be a vector, but have shape ",
               index.shape());
        }
        return index_select(x, dim, flatten(index));
      },
      "dim"_a, "index"_a, "The listed positions along `dim`.");
  def_scatter(module, tensor, "scatter", Write::Overwrite,
              "A copy with result[index[i, j], j] = src[i, j], for dim 0.");
  def_scatter(module, tensor, "scatter_add", Write::Add, "As `scatter`, but it adds.");
  def_both(
      module, tensor, "nonzero",
      [](const Tensor& x, bool as_tuple) -> py::object {
        return as_tuple ? py::tuple(py::cast(nonzero_by_dim(x))) : py::cast(nonzero(x));
      },
      py::kw_only(), "as_tuple"_a = false,
      "The positions of the nonzero elements: one to a row, or one tensor to a dimension.");
}

}  // namespace rushlight::python
