// Usage: fuzz_files ROUNDS SEED FILE...
// Damages the files at random and loads them in every way. Anything but a result or an Error, at a
// small cost in time and memory, is a finding: the input is then left in
// fuzz-finding-SEED.safetensors.
#include <chrono>
#include <fstream>
#include <iostream>
#include <iterator>
#include <random>

#include "rushlight/rushlight.h"

namespace {

namespace rl = rushlight;

constexpr std::size_t kLengthBytes = sizeof(std::uint64_t);

struct File {
  explicit File(const std::string& path) {
    std::ifstream stream(path, std::ios::binary);
    const std::string bytes(std::istreambuf_iterator<char>(stream), {});
    std::uint64_t length = 0;
    bytes.copy(reinterpret_cast<char*>(&length), kLengthBytes);
    header = bytes.substr(kLengthBytes, length);
    data = bytes.substr(kLengthBytes + length);
  }

  /// Otherwise nearly every change would be refused before it reaches the record or the graph.
  void drop_checksums() {
    constexpr std::string_view kStart = R"(,"rushlight.xxh64":)", kEnd = R"(}}")";
    if (const std::size_t first = header.find(kStart); first != std::string::npos)
      header.erase(first, header.find(kEnd, first) + kEnd.size() - first);
  }

  std::string bytes() const {
    const std::uint64_t length = header.size();
    return std::string(reinterpret_cast<const char*>(&length), kLengthBytes) + header + data;
  }

  std::string header, data;
};

/// Most changes keep the JSON well formed, so that they reach the checks behind the parser.
class Mutator {
 public:
  Mutator(std::uint64_t seed, const std::vector<File>& corpus) : random_(seed), corpus_(corpus) {}

  std::string next() {
    File file = any_file();
    if (below(20) != 0) file.drop_checksums();
    for (std::size_t changes = 1 + below(below(4) + 1); changes > 0; --changes) change(file);
    std::string bytes = file.bytes();
    if (below(40) == 0) bytes.resize(below(bytes.size()));
    if (below(40) == 0 && !bytes.empty())
      bytes[below(std::min<std::size_t>(bytes.size(), 16))] = any_byte();
    return bytes;
  }

 private:
  struct Span {
    std::size_t first, length;
  };

  std::size_t below(std::size_t bound) { return random_() % bound; }
  char any_byte() { return static_cast<char>(random_()); }
  const File& any_file() { return corpus_[below(corpus_.size())]; }

  /// The next run of these characters after a random place.
  Span run_of(const std::string& text, const char* characters) {
    const std::size_t inside = text.find_first_of(characters, below(text.size()));
    if (inside == std::string::npos) return {text.size(), 0};
    const std::size_t first = text.find_last_not_of(characters, inside) + 1;
    return {first, std::min(text.find_first_not_of(characters, first), text.size()) - first};
  }

  /// The next list or object after a random place.
  Span brackets(const std::string& text) {
    const std::size_t first = std::min(text.find_first_of("[{", below(text.size())), text.size());
    std::size_t last = first;
    for (int depth = 0; last < text.size() && (depth > 0 || last == first); ++last)
      depth += text[last] == '[' || text[last] == '{'   ? 1
               : text[last] == ']' || text[last] == '}' ? -1
                                                        : 0;
    return {first, last - first};
  }

  std::string any_number() {
    constexpr std::array kOdd{"null",
                              "true",
                              "[]",
                              "[0]",
                              "0.5",
                              "-0.0",
                              "1e308",
                              "-1e308",
                              "1e-320",
                              "9223372036854775807",
                              "-9223372036854775808",
                              "18446744073709551615"};
    if (below(2) == 0) return std::to_string(static_cast<int>(below(14)) - 3);
    if (below(3) == 0) return kOdd[below(kOdd.size())];
    const auto near_power =
        static_cast<std::int64_t>((std::uint64_t{1} << below(63)) + below(3) - 1);
    return std::to_string(below(5) == 0 ? -near_power : near_power);
  }

  void change(File& file) {
    constexpr const char* kDigits = "-0123456789.";
    constexpr const char* kLetters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_$";
    std::string& header = file.header;
    const std::string& other = below(2) == 0 ? any_file().header : header;
    const auto replace = [&](Span span, const std::string& text) {
      header.replace(span.first, span.length, text);
    };
    const auto part = [&](Span span) { return other.substr(span.first, span.length); };
    switch (below(13)) {
      case 0: header[below(header.size())] = any_byte(); break;
      case 1:
        if (!file.data.empty()) file.data[below(file.data.size())] = any_byte();
        break;
      case 2: replace(run_of(header, kLetters), part(run_of(other, kLetters))); break;
      case 3: replace(brackets(header), part(brackets(other))); break;
      case 4: replace(run_of(header, kDigits), any_number() + ',' + any_number()); break;
      case 5: {
        constexpr std::string_view kKey = R"(\"op\":\")";
        const std::size_t key = header.find(kKey, below(header.size()));
        if (key == std::string::npos) break;
        const std::size_t name = key + kKey.size();
        replace({name, header.find('\\', name) - name}, std::string(ops_[below(ops_.size())].name));
        break;
      }
      case 6: {
        constexpr std::string_view kStart = R"([\")";
        constexpr std::array kOperators{"+", "-", "*", "//", "%", "/", "**", "<", "==", "floor"};
        const std::size_t list = header.find(kStart, below(header.size()));
        if (list == std::string::npos) break;
        const std::size_t name = list + kStart.size();
        replace({name, header.find('\\', name) - name}, kOperators[below(kOperators.size())]);
        break;
      }
      default: replace(run_of(header, kDigits), any_number());
    }
  }

  std::mt19937_64 random_;
  const std::vector<File>& corpus_;
  std::vector<rl::GraphOp> ops_ = rl::graph_ops();
};

/// Whether the load succeeded.
template <class Load>
bool attempt(const Load& load) {
  constexpr rl::Index kMostBytes = rl::Index{128} << 20;
  rl::reset_peak_memory();
  const auto start = std::chrono::steady_clock::now();
  bool loaded = true;
  try {
    load();
  } catch (const rl::Error&) {
    loaded = false;
  }
  if (rl::memory_stats().peak_bytes > kMostBytes ||
      std::chrono::steady_clock::now() - start > std::chrono::seconds(20))
    throw std::runtime_error("a small file took much time or memory");
  return loaded;
}

/// A graph may ask for large tensors. Those that do not are run too.
void run_if_small(const rl::Graph& graph, const rl::FrozenModel& model, long round) {
  rl::Sizes sizes;
  for (; sizes.size() < std::ssize(graph.dims); round /= 7) sizes.push_back(round % 7);
  for (const rl::TensorType& type : graph.types(sizes)) {
    if (type.shape.product() > 20'000) return;
  }
  std::vector<rl::Tensor> inputs;
  for (const auto& [dtype, shape] : model.input_types(sizes))
    inputs.push_back(to(rl::rand(shape, 0, 2), dtype));
  model(inputs);
}

/// The model of tests/fixtures/model-v1.safetensors.
void resume_training(const rl::Source& source) {
  rl::nn::Sequential model;
  model.add<rl::nn::Conv2d>(1, 2, 3);
  model.add<rl::nn::BatchNorm2d>(2);
  model.add<rl::nn::ReLU>();
  model.add<rl::nn::Flatten>();
  model.add<rl::nn::Linear>(8, 3);
  const auto optimizer =
      model.attach("optimizer", std::make_shared<rl::optim::Adam>(model.parameters()));
  const auto schedule =
      model.attach("schedule", std::make_shared<rl::optim::StepLR>(*optimizer, 2));
  model.load(source);
  sum(model(rl::rand({2, 1, 4, 4}))).backward();
  optimizer->step();
  schedule->step();
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 4) throw std::runtime_error("usage: fuzz_files ROUNDS SEED FILE...");
  const std::vector<File> corpus(argv + 3, argv + argc);
  const long rounds = std::stol(argv[1]);
  const std::string finding = rl::text("fuzz-finding-", argv[2], ".safetensors");
  Mutator mutator(std::stoull(argv[2]), corpus);
  rl::manual_seed(0);
  rl::set_num_threads(1);
  rl::set_workspace_limit(rl::Index{64} << 20);

  long values = 0, models = 0, trainings = 0;
  std::ofstream copy(finding, std::ios::binary);
  for (long round = 0; round < rounds; ++round) {
    const std::string text = mutator.next();
    copy.seekp(0) << text << std::flush;
    std::filesystem::resize_file(finding, text.size());
    const std::vector<char> exact(text.begin(), text.end());  // so that a read past its end shows
    const rl::Source source = std::as_bytes(std::span(exact));
    values += attempt([&] { rl::load(source); }) ? 1 : 0;
    trainings += attempt([&] { resume_training(source); }) ? 1 : 0;
    models += attempt([&] {
      const rl::Graph graph = rl::load_graph(source);
      run_if_small(graph, rl::FrozenModel(graph), round);
    })
                  ? 1
                  : 0;
  }
  std::filesystem::remove(finding);
  std::cout << rounds << " rounds: " << values << " files loaded, " << models << " graphs ran, "
            << trainings << " trainings resumed\n";
  return models > 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
