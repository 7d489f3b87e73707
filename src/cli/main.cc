#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>
#include <exception>
#include <functional>
#include <limits>
#include <map>
#include <new>
#include <string>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/diff/commands.h"
#include "cli/files/sound.h"

namespace darter::cli {
namespace {

constexpr int kFailed = 1;
constexpr int kBadUsage = 2;
constexpr int kDisagreed = 1;
constexpr int kNotCompared = 2;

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
      ->check(Positive(kMaxSampleRate));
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
  CLI::App* command = app.add_subcommand("run", "Run a model on images, audio, text or arrays");
  AddModel(*command, options.session, options.json);
  command
      ->add_option("inputs", options.inputs,
                   "JPEG, PNG, BMP, WAV, FLAC, Ogg, text, .npy, .npz or .raw files, folders of "
                   "them, or NAME=FILE")
      ->type_name("FILE");
  AddInputFlags(*command, options.input);
  AddResultFlags(*command, options.result);
  command->footer(R"(Examples:
  darter run mobilenet.tflite cat.jpg --labels imagenet.txt
  darter run detector.tflite photos/ --output found/ --json
  darter run face.tflite face.png --pixel-range -1,1
  echo 'what a film' | darter run sentiment.tflite /dev/stdin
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

void AddComparisonFlags(CLI::App& command, diff::Tolerance& tolerance, diff::SideOptions& sides) {
  command.option_defaults()->group("Tolerance");
  const CLI::Validator limit = CLI::Validator(CLI::NonNegativeNumber).description("");
  command.add_option("--atol", tolerance.absolute, "The absolute difference allowed")->check(limit);
  command.add_option("--rtol", tolerance.relative, "The relative difference allowed")->check(limit);
  command.add_option("--steps", tolerance.steps, "The quantization steps allowed")->check(limit);
  command.option_defaults()->group("Sides");
  command.add_option("--threads", sides.threads, "Threads to use (1)")->check(Positive());
  command
      .add_option("--timeout", sides.timeout_seconds, "Seconds allowed for a load or a run (120)")
      ->check(limit);
  command.add_option("--python", sides.python, "A Python with LiteRT or TensorFlow (python3)")
      ->type_name("FILE");
  command.add_option("--delegate-option", sides.delegate_options, "An option for a plugin")
      ->allow_extra_args(false)
      ->option_text("KEY VALUE");
}

// Any of them puts the command in tflite_diff's mode.
void AddTfliteDiffFlags(CLI::App& command, DiffOptions& options) {
  command.option_defaults()->group("tflite_diff's flags");
  const auto flags = [&options]() -> TfliteDiffOptions& {
    if (options.tflite_diff) return *options.tflite_diff;
    options.comparison.runs = 100;
    return options.tflite_diff.emplace();
  };
  const auto add = [&](const char* name, const char* form,
                       const std::function<void(std::string)>& set) {
    command.add_option_function<std::string>(name, set)
        ->expected(0, 1)
        ->option_text(form)
        ->excludes("--reference", "--subject", "--runs", "--shape");
  };
  const auto add_text = [&](const char* name, const char* form, auto member) {
    add(name, form, [=](const std::string& value) { flags().*member = value; });
  };
  add("--tflite_model", "FILE", [flags, &options](const std::string& path) {
    flags();
    options.comparison.model = path;
  });
  add_text("--tensorflow_model", "FILE", &TfliteDiffOptions::tensorflow_model);
  add_text("--reference_tflite_model", "FILE", &TfliteDiffOptions::reference_model);
  add_text("--input_layer", "NAME,...", &TfliteDiffOptions::input_names);
  add_text("--input_layer_type", "TYPE,...", &TfliteDiffOptions::input_types);
  add_text("--input_layer_shape", "1,8,8:...", &TfliteDiffOptions::input_shapes);
  add_text("--output_layer", "NAME,...", &TfliteDiffOptions::output_names);
  add_text("--delegate", "EAGER|FLEX|FILE", &TfliteDiffOptions::delegate);
  command
      .add_option_function<int>("--num_runs_per_pass",
                                [flags, &options](int runs) {
                                  flags();
                                  options.comparison.runs = runs;
                                })
      ->check(Positive());
}

CLI::App* AddDiff(CLI::App& app, DiffOptions& options) {
  CLI::App* command = app.add_subcommand("diff", "Find where two ways of running a model disagree");
  diff::Options& comparison = options.comparison;
  command->add_option("model", comparison.model, "A .tflite file")->type_name("FILE");
  command->add_option("inputs", options.inputs, "Files as for `darter run`; random without any")
      ->type_name("FILE");
  command->add_option("--reference", comparison.reference, "The side taken as right (reference)")
      ->type_name("SIDE");
  command->add_option("--subject", comparison.subject, "The side to check (cpu)")
      ->type_name("SIDE");
  command->add_option("--signature", comparison.signature, "The signature to use")
      ->type_name("NAME");
  command->add_flag("--outputs-only{false}", comparison.locate, "Do not check the nodes");
  command->add_flag("--json", options.json, "Print JSON");
  command->add_option("--report", options.page, "Write an HTML page")->type_name("FILE");
  command->add_option("--record", comparison.record, "Write the reference's runs as a test spec")
      ->type_name("FILE");
  command->add_option("--reproducer", comparison.reproducer, "Write the least that shows the fault")
      ->type_name("FOLDER")
      ->excludes("--outputs-only");
  command->option_defaults()->group("Random inputs");
  command->add_option("--runs", comparison.runs, "Runs in each pass (3)")->check(Positive());
  command->add_option("--seed", comparison.seed, "Chooses the values (0)");
  command->add_option("--range", comparison.range, "The range of real values")
      ->delimiter(',')
      ->option_text("LOW,HIGH");
  command->add_option("--shape", options.shapes, "The inputs' shapes")
      ->delimiter(':')
      ->allow_extra_args(false)
      ->option_text("1,8,8:...");
  AddInputFlags(*command, options.input);
  AddComparisonFlags(*command, comparison.tolerance, comparison.sides);
  AddTfliteDiffFlags(*command, options);
  command->footer(
      R"(A side is reference, cpu, cpu:ISA, micro, eager, litert or litert-reference, or the path
of a delegate plugin, a libtensorflowlite_c, a .tflite file, a GraphDef, a SavedModel or a spec.
The exit status is 0 if the sides agree, 1 if they do not, and 2 if they could not be compared.

Examples:
  darter diff mobilenet.tflite --subject litert --report diff.html
  darter diff mobilenet.tflite cat.jpg --subject ./npu_delegate.so --reproducer fault/
  darter diff int8.tflite photos/ --reference float.tflite)");
  return command;
}

CLI::App* AddTest(CLI::App& app, TestOptions& options) {
  CLI::App* command = app.add_subcommand("test", "Replay test specs");
  command->add_option("specs", options.specs, "Test specs")->required()->type_name("FILE");
  command->add_option("--subject", options.replay.subject, "The side to run, as for diff (cpu)")
      ->type_name("SIDE");
  command->add_option("--model", options.replay.model, "Use this model, not the specs' own")
      ->type_name("FILE");
  command->add_option("--junit", options.junit, "Write the results as JUnit XML")
      ->type_name("FILE");
  AddComparisonFlags(*command, options.replay.tolerance, options.replay.sides);
  command->footer(R"(Examples:
  darter test add.spec conv.spec --junit results.xml
  darter test fault/model.spec --subject ./npu_delegate.so)");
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
  DiffOptions diff;
  TestOptions test;
  int failure = kFailed;
  int success = 0;
  const auto conclude = [&](const Result<bool>& agreed) {
    status = agreed.status();
    failure = kNotCompared;
    success = agreed.ok() && *agreed ? 0 : kDisagreed;
  };
  AddRun(app, run)->callback([&] { status = Run(run); });
  AddInspect(app, inspect)->callback([&] { status = Inspect(inspect); });
  AddBench(app, bench)->callback([&] { status = Bench(bench); });
  AddEmbed(app, embed)->callback([&] { status = Embed(embed); });
  AddDiff(app, diff)->callback([&] { conclude(Diff(diff)); });
  AddTest(app, test)->callback([&] { conclude(Test(test)); });
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    std::string message = error.what();
    if (message.starts_with(app.get_name() + ": ")) message.erase(0, message.find(' ') + 1);
    Complain(message + " (see --help)");
    return kBadUsage;
  } catch (const std::exception& error) {
    Complain(dynamic_cast<const std::bad_alloc*>(&error) ? "memory ran out" : error.what());
    return app.got_subcommand("diff") || app.got_subcommand("test") ? kNotCompared : kFailed;
  }
  if (app.get_subcommands().empty()) {
    std::fputs(app.help().c_str(), stderr);
    return kBadUsage;
  }
  if (status.ok() && std::fflush(stdout) != 0)
    status = {StatusCode::kIo, "cannot write the result"};
  if (!status.ok()) Complain(status.message());
  return status.ok() ? success : failure;
}

}  // namespace
}  // namespace darter::cli

int main(int argc, char** argv) { return darter::cli::Main(argc, argv); }
