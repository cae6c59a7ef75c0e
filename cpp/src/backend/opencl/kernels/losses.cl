// A row with a bad label is reported, and then ignored.
kernel void nll(int rows, int classes, struct Divisor inner, long ignored, int is_gradient,
                BUFFER(float, scores), BUFFER(const long, labels),
                BUFFER(const float, class_weights), BUFFER(float, losses),
                BUFFER(float, row_weights), CHECKED) {
  const int row = get_global_id(0);
  if (row >= rows) return;
  const long label = labels[labels_at + row];
  const bool counts = label != ignored && label >= 0 && label < classes;
  if (!counts && label != ignored) report(fault, check, label, classes);
  int outer = row;
  const int column = take_digit(&outer, inner);
  const int place = scores_at + (outer * classes + (counts ? label : 0)) * inner.value + column;
  const float weight = !counts ? 0 : class_weights ? class_weights[class_weights_at + label] : 1;
  if (!is_gradient) {
    losses[losses_at + row] = counts ? -weight * scores[place] : 0;
    if (row_weights) row_weights[row_weights_at + row] = weight;
  } else if (counts) {
    scores[place] = -weight * losses[losses_at + row];
  }
}

kernel void check_probabilities(BUFFER(const float, lowest), BUFFER(const float, highest),
                                CHECKED) {
  const float low = lowest[lowest_at];
  const float high = highest[highest_at];
  if (!(low >= 0 && high <= 1)) report(fault, check, as_int(low), as_int(high));
}
