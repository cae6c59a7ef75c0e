#include "bindings/support/record.h"
#include "rushlight/optim/lr_scheduler.h"

namespace rushlight::python {
namespace {

using optim::LRScheduler;
using optim::Optimizer;

/// A schedule whose rates come from a Python subclass's `get_lr`.
class PythonSchedule final : public LRScheduler, public py::trampoline_self_life_support {
 public:
  using LRScheduler::LRScheduler;
  PythonSchedule(Optimizer& optimizer, Index resumed_epoch)
      : LRScheduler(optimizer, {}, resumed_epoch) {}

 private:
  void adjust(Record& group) const override {
    const auto& groups = optimizer().param_groups();
    if (&group == groups.front().get()) {
      rates_ =
          call_python(py::cast(static_cast<const LRScheduler*>(this)).attr("get_lr"), py::tuple())
              .cast<std::vector<double>>();
      if (rates_.size() != groups.size())
        fail(ErrorKind::Value, "get_lr() returned ", rates_.size(), " rates for ", groups.size(),
             " parameter groups");
    }
    group.set("lr", rates_.at(std::ranges::find(groups, &group, &std::shared_ptr<Record>::get) -
                              groups.begin()));
  }

  mutable std::vector<double> rates_;
};

/// As an attribute, where the garbage collector can see it.
void hold_optimizer(const Construction& made) {
  made.self.attr("__dict__")["_optimizer"] = made.first_argument;
  if (py::hasattr(made.self, "get_lr") &&
      dynamic_cast<PythonSchedule*>(made.self.cast<LRScheduler*>()) == nullptr) {
    fail(ErrorKind::Unsupported,
         "a built-in schedule's get_lr() cannot be overridden; subclass LRScheduler instead");
  }
}

void start_subclass(const Construction& made) {
  hold_optimizer(made);
  made.self.attr("step")();
}

/// Binds a schedule, with the constructor that unpickling calls.
template <class Schedule, class... Relatives>
auto schedule_class(py::module_& module, const char* name, const char* doc) {
  using Made = std::conditional_t<std::is_abstract_v<Schedule>, PythonSchedule, Schedule>;
  py::classh<Schedule, Relatives...> type(module, name, py::custom_type_setup(enable_attributes),
                                          doc);
  type.def(py::init([](Optimizer& optimizer, const py::dict& state) {
             return new Made(optimizer, to_record(state));
           }),
           "optimizer"_a, py::kw_only(), "_resumed"_a, AfterInit<hold_optimizer>());
  return type;
}

/// Makes the entries of the state attributes, such as `gamma` and `base_lrs`.
void bind_state_attributes(py::classh<LRScheduler, PythonSchedule>& type) {
  type.def("__getattr__",
           [](const py::object& self, const std::string& name) {
             const Field* field =
                 is_constructed(self) ? self.cast<LRScheduler&>().state.find(name) : nullptr;
             if (field == nullptr)
               throw py::attribute_error(text("a schedule has no attribute '", name, "'"));
             return to_python(*field);
           })
      .def("__setattr__",
           [](const py::object& self, const std::string& name, const py::object& value) {
             // A subclass may set attributes before it calls the constructor.
             if (is_constructed(self)) {
               Record& state = self.cast<LRScheduler&>().state;
               if (state.find(name) != nullptr) return state.set(name, to_field(name, value));
             }
             if (PyObject_GenericSetAttr(self.ptr(), py::str(name).ptr(), value.ptr()) != 0)
               throw py::error_already_set();
           });
}

}  // namespace

void bind_schedules(py::module_& module) {
  using namespace optim;
  module.def("_cosine_fall", cosine_fall, "position"_a, "length"_a,
             "From 1 to 0 along half a cosine.");
  auto base = schedule_class<LRScheduler, PythonSchedule>(
      module, "LRScheduler",
      "The base of learning-rate schedules. A subclass defines `get_lr`, which returns one rate "
      "for each parameter group.");
  base.def(py::init_alias<Optimizer&, Index>(), "optimizer"_a, "last_epoch"_a = -1,
           AfterInit<start_subclass>());
  def_callback(base, "__reduce__", &Callbacks::reduce_schedule);
  bind_state_attributes(base);
  base.def("step", &LRScheduler::step,
           "Move on by one epoch or batch, and set the optimizer's rates.")
      .def("get_last_lr", &LRScheduler::get_last_lr, "The rate that was last set, for each group.")
      .def_property_readonly("optimizer", &LRScheduler::optimizer,
                             "The optimizer whose rates are set.")
      .def_property_readonly("_kind", &LRScheduler::kind)
      .def_property_readonly("last_epoch", &LRScheduler::last_epoch, "How many steps were taken.")
      .def(
          "state_dict",
          [](const py::object& self) {
            py::dict state =
                to_dict(self.cast<const LRScheduler&>().state) | callbacks().plain_attributes(self);
            // PyTorch's own bookkeeping, so that state dicts have the same keys.
            for (const char* key : {"_is_initial", "_get_lr_called_within_step"})
              state[key] = false;
            return state;
          },
          "The settings and the progress.")
      .def(
          "load_state_dict",
          [](const py::object& self, const py::object& saved) {
            if (!py::hasattr(saved, "keys")) refuse_argument("state_dict", "a dict", saved);
            auto& schedule = self.cast<LRScheduler&>();
            py::dict native, attributes;
            for (const auto& [key, value] : py::dict(saved)) {
              const std::string name = py::str(key);
              if (name != "_is_initial" && name != "_get_lr_called_within_step")
                (schedule.state.find(name) != nullptr || name == "use_beta1" ? native
                                                                             : attributes)[key] =
                    value;
            }
            schedule.load_state_dict(to_record(native));
            callbacks().restore_plain_attributes(self, attributes);
          },
          "state_dict"_a, "Resume from a `state_dict()`. Load the optimizer's too.");

  schedule_class<CosineAnnealingLR, LRScheduler>(
      module, "CosineAnnealingLR", "From the initial rate down to `eta_min` along half a cosine.")
      .def(py::init<Optimizer&, Index, double, Index>(), "optimizer"_a, "T_max"_a,
           "eta_min"_a = 0.0, "last_epoch"_a = -1, AfterInit<hold_optimizer>());
  schedule_class<StepLR, LRScheduler>(module, "StepLR",
                                      "Multiply the rate by `gamma` every `step_size` steps.")
      .def(py::init<Optimizer&, Index, double, Index>(), "optimizer"_a, "step_size"_a,
           "gamma"_a = 0.1, "last_epoch"_a = -1, AfterInit<hold_optimizer>());
  schedule_class<OneCycleLR, LRScheduler>(
      module, "OneCycleLR",
      "Up from a low rate to `max_lr`, then far down. The momentum does the opposite.")
      .def(py::init([](Optimizer& optimizer, const Numbers<double>& max_lr,
                       std::optional<Index> total_steps, std::optional<Index> epochs,
                       std::optional<Index> steps_per_epoch, double pct_start,
                       const std::string& strategy, bool cycle_momentum,
                       const Numbers<double>& base_momentum, const Numbers<double>& max_momentum,
                       double div_factor, double final_div_factor, bool three_phase,
                       Index last_epoch) {
             if (!total_steps && epochs && steps_per_epoch)
               total_steps = Dims{*epochs, *steps_per_epoch}.product();
             if (!total_steps)
               fail(ErrorKind::Value,
                    "OneCycleLR: give total_steps, or epochs and steps_per_epoch");
             return std::make_unique<OneCycleLR>(
                 optimizer,
                 OneCycleOptions{max_lr, *total_steps, pct_start, strategy, cycle_momentum,
                                 base_momentum, max_momentum, div_factor, final_div_factor,
                                 three_phase},
                 last_epoch);
           }),
           "optimizer"_a, "max_lr"_a, "total_steps"_a = py::none(), "epochs"_a = py::none(),
           "steps_per_epoch"_a = py::none(), "pct_start"_a = 0.3, "anneal_strategy"_a = "cos",
           "cycle_momentum"_a = true, "base_momentum"_a = 0.85, "max_momentum"_a = 0.95,
           "div_factor"_a = 25.0, "final_div_factor"_a = 1e4, "three_phase"_a = false,
           "last_epoch"_a = -1, AfterInit<hold_optimizer>());
}

}  // namespace rushlight::python
