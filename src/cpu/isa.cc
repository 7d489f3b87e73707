#include "cpu/isa.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <vector>

#include "base/check.h"
#include "cpu/built_isas.h"
#include "darter/cpu.h"

#if defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>
#endif

namespace darter::cpu {
namespace {

constexpr std::array<std::string_view, 8> kNames = {"portable", "sse2",       "avx2", "avxvnni",
                                                    "avx512",   "avx512vnni", "neon", "neondot"};

bool RunsHere(Isa isa) {
  switch (isa) {
#if defined(__x86_64__)
    case Isa::avx2:
      __builtin_cpu_init();  // A static initializer may get here before the library's own has run.
      return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
             __builtin_cpu_supports("f16c") && __builtin_cpu_supports("bmi") &&
             __builtin_cpu_supports("bmi2");
    case Isa::avxvnni:
      return RunsHere(Isa::avx2) && __builtin_cpu_supports("avxvnni");
    case Isa::avx512:
      return RunsHere(Isa::avx2) && __builtin_cpu_supports("avx512f") &&
             __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512cd") &&
             __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
    case Isa::avx512vnni:
      return RunsHere(Isa::avx512) && __builtin_cpu_supports("avx512vnni");
#elif defined(__aarch64__) && defined(__linux__)
    case Isa::neondot:
      return (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0;
#endif
    default:
      return true;
  }
}

std::vector<Isa> UsableIsas() {
#define DARTER_ISA_ENUMERATOR(isa, unused) Isa::isa,
  std::vector<Isa> isas = {DARTER_BUILT_ISAS(DARTER_ISA_ENUMERATOR, )};
#undef DARTER_ISA_ENUMERATOR
  std::erase_if(isas, [](Isa isa) { return !RunsHere(isa); });
  std::ranges::sort(isas);
  return isas;
}

}  // namespace

std::string_view Name(Isa isa) { return kNames[static_cast<size_t>(isa)]; }

Result<Isa> ChooseIsa(std::string_view cap) {
  if (const char* variable = std::getenv("DARTER_ISA"); cap.empty() && variable != nullptr) {
    cap = variable;
  }
  std::vector<Isa> isas = UsableIsas();
  if (isas.empty()) return Unsupported("this build has no instruction-set level for this CPU");
  if (cap.empty()) return isas.back();

  const auto* const named = std::ranges::find(kNames, cap);
  REQUIRE(named != kNames.end(),
          "'{}' is not an instruction-set level: they are sse2, avx2, avxvnni, avx512, "
          "avx512vnni, neon, neondot and portable",
          cap);
  std::erase_if(isas, [&](Isa isa) { return isa > static_cast<Isa>(named - kNames.begin()); });
  if (isas.empty()) return Unsupported("this build has no instruction-set level up to {}", cap);
  return isas.back();
}

size_t CoreCacheBytes() {
  constexpr long kSmallest = 256 << 10;  // Also what is assumed where the system does not say.
#ifdef _SC_LEVEL2_CACHE_SIZE
  static const size_t bytes = std::max(sysconf(_SC_LEVEL2_CACHE_SIZE), kSmallest);
  return bytes;
#else
  return kSmallest;
#endif
}

}  // namespace darter::cpu

namespace darter {

std::vector<std::string_view> AvailableIsas() {
  std::vector<std::string_view> names;
  for (const cpu::Isa isa : cpu::UsableIsas()) names.push_back(cpu::Name(isa));
  return names;
}

}  // namespace darter
