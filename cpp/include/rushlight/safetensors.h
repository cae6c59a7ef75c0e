#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "rushlight/tensor.h"

namespace rushlight {

/// Writes tensors, row-major, in the safetensors format. If this fails, a file that was already at
/// `path` is unchanged.
void write_safetensors(const std::filesystem::path& path, const Named<Tensor>& tensors,
                       const std::map<std::string, std::string>& metadata = {});

}  // namespace rushlight
