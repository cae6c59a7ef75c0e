# Fails if the kernels of instruction set ISA define a function that other code could end up calling,
# or run any code at start-up. Either would crash a processor that lacks those instructions.
execute_process(COMMAND ${NM} --defined-only ${OBJECTS} OUTPUT_VARIABLE listing COMMAND_ERROR_IS_FATAL ANY)

string(REGEX MATCHALL " [TW] [^\n]+" functions "${listing}")
if(NOT functions)
  message(FATAL_ERROR "nm listed no functions")
endif()
list(FILTER functions EXCLUDE REGEX "${ISA}|__clang_call_terminate")
string(REGEX MATCHALL "_GLOBAL__sub_I[^\n]+" constructors "${listing}")
if(functions OR constructors)
  message(FATAL_ERROR "Not private to ${ISA}: ${functions} ${constructors}")
endif()
