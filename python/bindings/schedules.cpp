#include "record.h"
#include "rushlight/optim/lr_scheduler.h"

namespace rushlight::python {

void bind_schedules(py::module_& module) {
  using namespace optim;
  py::classh<LRScheduler>(module, "LRScheduler", py::dynamic_attr(),
                          "The base of learning-rate schedules.")
      .def("step", &LRScheduler::step,
           "Move on by one epoch or batch, and set the optimizer's rates.")
      .def("get_last_lr", &LRScheduler::get_last_lr, "The rate that was last set, for each group.")
      .def_property_readonly("optimizer", &LRScheduler::optimizer,
                             "The optimizer whose rates are set.")
      .def_property_readonly("last_epoch", &LRScheduler::last_epoch, "How many steps were taken.")
      .def(
          "state_dict", [](const LRScheduler& self) { return to_dict(self.state); },
          "The settings and the progress.")
      .def(
          "load_state_dict",
          [](LRScheduler& self, const py::object& state) {
            const Record loaded = to_record(state);
            for (const auto& [name, field] : loaded.entries()) self.state.set(name, field);
          },
          "state_dict"_a, "Resume from a `state_dict()`. Load the optimizer's too.");

  py::classh<CosineAnnealingLR, LRScheduler>(
      module, "CosineAnnealingLR", py::dynamic_attr(),
      "From the initial rate down to `eta_min` along half a cosine.")
      .def(py::init<Optimizer&, Index, double, Index>(), "optimizer"_a, "T_max"_a,
           "eta_min"_a = 0.0, "last_epoch"_a = -1, py::keep_alive<1, 2>());
}

}  // namespace rushlight::python
