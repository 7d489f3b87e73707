# Fails if the OBJECTS of level ISA have code that could run on a CPU without that level: a function
# that the linker could choose for other callers, or an initializer that runs at start-up.

execute_process(COMMAND ${NM} --defined-only ${OBJECTS}
  OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)

string(LENGTH ${ISA} length)
set(in_namespace " _ZZ*NK?6darter3cpu${length}${ISA}")
if(NOT symbols MATCHES "${in_namespace}")
  message(FATAL_ERROR "${OBJECTS} define nothing in darter::cpu::${ISA}")
endif()

string(REGEX MATCHALL " [TW] [^\n]+| t _GLOBAL__sub_I[^\n]+" shared "${symbols}")
list(FILTER shared EXCLUDE REGEX "${in_namespace}")
if(shared)
  list(JOIN shared "\n" shared)
  message(FATAL_ERROR "Code of the ${ISA} level escapes its namespace:\n${shared}")
endif()
