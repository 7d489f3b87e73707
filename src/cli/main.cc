#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>
#include <exception>
#include <limits>
#include <map>
#include <string>

#include "cli/commands.h"
#include "cli/console.h"

namespace darter::cli {
namespace {

constexpr int kFailed = 1;
constexpr int kBadUsage = 2;

CLI::Validator Positive(int most = std::numeric_limits<int>::max()) {
  return CLI::Range(1, most).description("");
}

// benchmark_model's notation, "key:value;key:value".
PluginOptions ParsePluginOptions(const std::string& text) {
  PluginOptions options;
  for (const std::string& pair : CLI::detail::split(text, ';')) {
    if (pair.empty()) continue;
    const size_t colon = pair.find(':');
    if (colon == std::string::npos) throw CLI::ValidationError("'" + pair + "' is not KEY:VALUE");
    options.emplace_back(pair.substr(0, colon), pair.substr(colon + 1));
  }
  return options;
}

NodeRef ParseNode(const std::string& text) {
  const std::vector<std::string> parts = CLI::detail::split(text, ':');
  NodeRef node;
  if (parts.size() > 2 || !CLI::detail::lexical_cast(parts.back(), node.node) ||
      (parts.size() == 2 && !CLI::detail::lexical_cast(parts[0], node.subgraph))) {
    throw CLI::ValidationError("'" + text + "' is neither NODE nor SUBGRAPH:NODE");
  }
  return node;
}

void AddDelegateFlags(CLI::App& app, SessionOptions& options) {
  using Texts = std::vector<std::string>;
  CLI::App& command = *app.add_option_group("Delegates");
  DelegationOptions& delegation = options.delegation;
  command.add_option("--delegate,--external_delegate_path", options.plugins, "Apply this plugin")
      ->allow_extra_args(false)
      ->option_text("PATH");
  command
      .add_option_function<Texts>(
          "--delegate-options,--external_delegate_options",
          [&options](const Texts& texts) {
            for (const auto& text : texts)
              options.plugin_options.push_back(ParsePluginOptions(text));
          },
          "Its options")
      ->allow_extra_args(false)
      ->option_text("KEY:VALUE;...");
  command
      .add_option_function<Texts>(
          "--exclude-nodes",
          [&delegation](const Texts& texts) {
            for (const auto& text : texts) delegation.excluded_nodes.push_back(ParseNode(text));
          },
          "Keep these on the CPU")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->option_text("[SUBGRAPH:]NODE,...");
  command.add_option_function<int>(
      "--min-partition-nodes,--min_nodes_per_partition",
      [&delegation](int count) { delegation.min_partition_nodes = std::max(count, 1); },
      "Keep smaller partitions on the CPU");
  command.add_option("--max-partitions,--max_delegated_partitions", delegation.max_partitions,
                     "Delegate only so many, the largest");
  command.add_flag("--require-full-delegation,--require_full_delegation",
                   options.require_full_delegation, "Fail if a plugin leaves a node to the CPU");
  command.add_flag("--fallback", delegation.fallback, "Use the CPU where a delegate fails");
  command.add_flag("--check-delegates", delegation.check,
                   "Hand back partitions that disagree with the CPU");
  command.add_option("--tensorflow", delegation.eager.library, "TensorFlow, for Flex operators")
      ->option_text("PATH");
  command.add_flag("--allow-tensorflow-io", delegation.eager.allow_io,
                   "Let Flex operators touch files and the network");
}

void AddModel(CLI::App& command, SessionOptions& options, bool& json,
              const std::string& model_names = "model",
              const std::string& signature_names = "--signature") {
  command.add_option(model_names, options.model, "A .tflite file")->required()->type_name("FILE");
  command.add_option(signature_names, options.signature, "The signature to use")->type_name("NAME");
  command.add_flag("--reference", options.reference, "Use the reference kernels");
  command.add_option("--isa", options.isa, "The highest instruction-set level to use")
      ->type_name("NAME");
  command.add_option("--threads", options.threads, "Threads to use (1)")->check(Positive());
  command.add_flag("--json", json, "Print JSON");
  AddDelegateFlags(command, options);
}

void AddInputFlags(CLI::App& command, InputOptions& options) {
  command.option_defaults()->group("Inputs");
  CLI::Option* range =
      command.add_option("--pixel-range", options.pixel_range, "What black and white become")
          ->option_text("LOW,HIGH");
  CLI::Option* mean =
      command.add_option("--mean", options.mean, "Subtract this from pixels of 0 to 255")
          ->option_text("M[,M,M]");
  CLI::Option* std =
      command.add_option("--std", options.std, "Then divide by this")->option_text("S[,S,S]");
  for (CLI::Option* list : {range, mean, std}) list->delimiter(',')->allow_extra_args(false);
  range->excludes(mean, std);
  command.add_flag("--bgr", options.bgr, "The model takes blue first");
  command.add_flag_callback(
      "--no-antialias", [&options] { options.antialias = false; },
      "Shrink images as TensorFlow and OpenCV do, not as Pillow does");
  command.add_option("--sample-rate", options.sample_rate, "Resample audio to the model's rate")
      ->option_text("HZ")
      ->check(Positive(1'000'000));
  command.add_option("--hop", options.hop, "Run on windows of the audio this many samples apart")
      ->check(Positive());
  command.add_flag("--reshape", options.reshape, "Give an array the input's shape");
}

void AddResultFlags(CLI::App& command, ResultOptions& options) {
  command.option_defaults()->group("Results");
  command.add_option("--labels", options.labels, "Class names, one per line")->type_name("FILE");
  command.add_option("--label-offset", options.label_offset, "Name class i by label i + this");
  command.add_option("--top", options.top, "Classes to list (5)")->check(Positive());
  command.add_option("--threshold", options.threshold, "The lowest score of a detection (0.4)");
  static const std::map<std::string, OutputKind> kKinds = {{"classes", OutputKind::kClasses},
                                                           {"mask", OutputKind::kMask},
                                                           {"tensor", OutputKind::kTensor}};
  command
      .add_option_function<std::string>(
          "--as", [&options](const std::string& name) { options.kind = kKinds.at(name); },
          "How to read the outputs")
      ->type_name("KIND")
      ->check(CLI::IsMember(kKinds));
  command
      .add_option("-o,--output", options.folder, "Save tensors, masks and drawn detections here")
      ->type_name("FOLDER");
}

CLI::App* AddRun(CLI::App& app, RunOptions& options) {
  CLI::App* command = app.add_subcommand("run", "Run a model on images, audio or arrays");
  AddModel(*command, options.session, options.json);
  command
      ->add_option("inputs", options.inputs,
                   "JPEG, PNG, BMP, WAV, .npy, .npz or .raw files, folders of them, or NAME=FILE")
      ->type_name("FILE");
  AddInputFlags(*command, options.input);
  AddResultFlags(*command, options.result);
  command->footer(R"(Examples:
  darter run mobilenet.tflite cat.jpg --labels imagenet.txt
  darter run detector.tflite photos/ --output found/ --json
  darter run face.tflite face.png --pixel-range -1,1
  darter run encoder.tflite ids=ids.npy mask=mask.npy)");
  return command;
}

// The flags of benchmark_model that have no spelling of our own.
void AddBenchmarkModelFlags(CLI::App& command, BenchOptions& options) {
  command.option_defaults()->group("benchmark_model's flags");
  const auto add_list = [&](const char* name, std::vector<std::string>& list, char delimiter,
                            const char* form) {
    command.add_option(name, list)
        ->delimiter(delimiter)
        ->allow_extra_args(false)
        ->option_text(form);
  };
  add_list("--input_layer", options.inputs.names, ',', "NAME,...");
  add_list("--input_layer_value_range", options.inputs.ranges, ':', "NAME,LOW,HIGH:...");
  add_list("--input_layer_value_files", options.inputs.files, ',', "NAME:FILE,...");
  command.add_option_function<int>(
      "--num_threads", [&options](int count) { options.session.threads = std::max(count, 1); });
  command.add_option("--max_secs", options.max_seconds);
  command.add_option("--warmup_runs", options.warmup.min_runs);
  command.add_option("--warmup_min_secs", options.warmup.min_seconds);
  command.add_option("--run_delay", options.delay_seconds);
  command.add_option("--run_frequency", options.runs_per_second);
  command.add_option("--output_filepath", options.outputs_file);
  command.add_flag("--dry_run", options.dry_run);
  command.add_flag("--list_signatures", options.list_signatures);

  const auto add_hidden = [&](const std::string& name, const auto& on_value) {
    command.add_option_function<std::string>(name, on_value)->expected(0, 1)->group("");
  };
  for (const char* always : {"--use_xnnpack", "--report_peak_memory_footprint"}) {
    add_hidden(always, [](const std::string& /*value*/) {});
  }
  for (const std::string name :
       {"--xnnpack_weight_cache_file_path", "--disable_delegate_clustering",
        "--op_profiling_output_mode", "--print_preinvoke_state", "--print_postinvoke_state",
        "--release_dynamic_tensors", "--optimize_memory_for_large_tensors"}) {
    add_hidden(name, [name](const std::string& /*value*/) { Complain(name + " has no effect"); });
  }
  for (const std::string name :
       {"--use_gpu", "--use_nnapi", "--xnnpack_force_fp16", "--op_profiling_output_file"}) {
    add_hidden(name, [name](const std::string& value) {
      if (value != "false" && value != "0") throw CLI::ValidationError(name + " is not supported");
    });
  }
}

CLI::App* AddBench(CLI::App& app, BenchOptions& options) {
  CLI::App* command = app.add_subcommand("bench", "Measure latency, start-up time and memory");
  AddModel(*command, options.session, options.json, "model,--graph",
           "--signature,--signature_to_run_for");
  command->add_option("--runs,--num_runs", options.timed.min_runs, "The fewest runs to time (50)");
  command->add_option("--seconds,--min_secs", options.timed.min_seconds,
                      "The shortest time to run for (1)");
  command->add_option("--shape,--input_layer_shape", options.inputs.shapes, "The inputs' shapes")
      ->delimiter(':')
      ->allow_extra_args(false)
      ->option_text("1,8,8:...");
  command->add_flag("--profile,--enable_op_profiling", options.profile,
                    "Time, GMAC/s and share of the peak for each fused group");
  command->add_option("--trace", options.trace_file, "Write the profile as a Chrome trace")
      ->type_name("FILE");
  AddBenchmarkModelFlags(*command, options);
  command->footer(R"(Examples:
  darter bench mobilenet.tflite --threads 2
  darter bench mobilenet.tflite --profile
  darter bench --graph=mobilenet.tflite --num_threads=4 --num_runs=100)");
  return command;
}

CLI::App* AddInspect(CLI::App& app, InspectOptions& options) {
  CLI::App* command = app.add_subcommand("inspect", "Describe a model and how it would run");
  AddModel(*command, options.session, options.json);
  command->footer(R"(Examples:
  darter inspect mobilenet.tflite
  darter inspect decoder.tflite --signature prefill --json)");
  return command;
}

CLI::App* AddEmbed(CLI::App& app, EmbedOptions& options) {
  CLI::App* command = app.add_subcommand("embed", "Write a model as C++ constants for firmware");
  command->add_option("model", options.model, "A .tflite file")->required()->type_name("FILE");
  command->add_option("--target", options.target, "The processor (host)")
      ->type_name("NAME")
      ->check(CLI::IsMember({"cortex-m4", "cortex-m55", "riscv32", "host"}));
  command->add_option("-o,--output", options.folder, "Write NAME.h and NAME.cc here")
      ->type_name("FOLDER");
  command->add_option("--name", options.name, "Names the files and their namespace (model)")
      ->type_name("NAME");
  command->add_flag("--json", options.json, "Print JSON");
  command->footer(R"(Examples:
  darter embed mobilenet.tflite --target cortex-m4 -o firmware/ --name mobilenet
  darter embed mobilenet.tflite --json)");
  return command;
}

int Main(int argc, char** argv) {
  CLI::App app("Darter runs .tflite models.", "darter");
  app.set_version_flag("--version", "darter " DARTER_VERSION);
  app.require_subcommand(0, 1);
  app.get_formatter()->enable_footer_formatting(false);
  app.footer(R"(Examples:
  darter run mobilenet.tflite cat.jpg
  darter inspect mobilenet.tflite
  darter bench mobilenet.tflite --profile)");

  Status status;
  RunOptions run;
  InspectOptions inspect;
  BenchOptions bench;
  EmbedOptions embed;
  AddRun(app, run)->callback([&] { status = Run(run); });
  AddInspect(app, inspect)->callback([&] { status = Inspect(inspect); });
  AddBench(app, bench)->callback([&] { status = Bench(bench); });
  AddEmbed(app, embed)->callback([&] { status = Embed(embed); });
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    Complain(std::string(error.what()) + " (see --help)");
    return kBadUsage;
  }
  if (app.get_subcommands().empty()) {
    std::fputs(app.help().c_str(), stderr);
    return kBadUsage;
  }
  if (status.ok() && std::fflush(stdout) != 0)
    status = {StatusCode::kIo, "cannot write the result"};
  if (!status.ok()) Complain(status.message());
  return status.ok() ? 0 : kFailed;
}

}  // namespace
}  // namespace darter::cli

int main(int argc, char** argv) {
  try {
    return darter::cli::Main(argc, argv);
  } catch (const std::exception& error) {
    darter::cli::Complain(error.what());
    return darter::cli::kFailed;
  }
}
