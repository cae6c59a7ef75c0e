// A CellPass, with one work-item for each unit of each row. CELL starts the names of its functions.
#include "arithmetic.cl"
#define logistic sigmoid
#include "cells.h"

#define PASS                                                                                  \
  int count, struct Divisor units, int out_stride, BUFFER(float, gates), BUFFER(float, kept), \
      BUFFER(float, previous), BUFFER(float, h), BUFFER(float, c), BUFFER(float, out)

#define AT(buffer, index) buffer[buffer##_at + (index)]
#define GATE(buffer, gate) AT(buffer, (row * GATES + (gate)) * units.value + column)

kernel void forward(PASS, int step, int keeps, BUFFER(const float, sums), BUFFER(const float, bias),
                    BUFFER(const long, lengths)) {
  const int i = get_global_id(0);
  if (i >= count) return;
  int row = i;
  const int column = take_digit(&row, units);
  if (lengths && AT(lengths, row) <= step) {
    if (out) AT(out, row * out_stride + column) = 0;
    return;
  }
  struct Unit unit;
  for (int gate = 0; gate < GATES; ++gate) {
    unit.gates[gate] = gates ? GATE(gates, gate) : 0;
    unit.sums[gate] = GATE(sums, gate) + (bias ? AT(bias, gate * units.value + column) : 0);
  }
  unit.h = out ? AT(h, i) : 0;  // before a projection, there is no such h yet
  unit.c = c ? AT(c, i) : 0;
  if (previous) AT(previous, i) = unit.h;
  JOIN(CELL, forward)(&unit);
  AT(h, i) = unit.h;
  if (c) AT(c, i) = unit.c;
  if (out) AT(out, row * out_stride + column) = unit.h;
  if (!keeps) return;
  for (int gate = 0; gate < GATES; ++gate) GATE(gates, gate) = unit.gates[gate];
  if (GATES > 1) AT(kept, i) = unit.kept;
}

kernel void backward(PASS) {
  const int i = get_global_id(0);
  if (i >= count) return;
  int row = i;
  const int column = take_digit(&row, units);
  struct Unit unit;
  for (int gate = 0; gate < GATES; ++gate) unit.gates[gate] = GATE(gates, gate);
  unit.h = AT(h, i) + (out ? AT(out, row * out_stride + column) : 0);
  unit.c = c ? AT(c, i) : 0;
  unit.kept = GATES > 1 ? AT(kept, i) : 0;
  unit.previous = previous ? AT(previous, i) : 0;
  JOIN(CELL, backward)(&unit);
  for (int gate = 0; gate < GATES; ++gate) GATE(gates, gate) = unit.gates[gate];
  if (GATES > 1) AT(kept, i) = unit.kept;
  AT(h, i) = unit.h;
  if (c) AT(c, i) = unit.c;
}
