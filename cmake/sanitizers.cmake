# Builds that check themselves as they run. See docs/testing.md.
option(VIR_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(VIR_SANITIZE_THREADS "Build with ThreadSanitizer" OFF)
option(VIR_FUZZ "As VIR_SANITIZE, and build the fuzzers, which need clang's libFuzzer" OFF)

function(vir_sanitize sanitizers)
  add_compile_options(-O1 -g1 -fsanitize=${sanitizers} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${sanitizers})
endfunction()

if(VIR_SANITIZE OR VIR_FUZZ)
  vir_sanitize(address,undefined)
  add_compile_definitions(VIR_SEPARATE_ALLOCATIONS)
endif()
if(VIR_SANITIZE_THREADS)
  vir_sanitize(thread)
endif()

if(VIR_FUZZ)
  # A few lines can grow to the limit on values. At the real one, the sanitizer's records would fill the memory.
  add_compile_definitions(VIR_VALUE_BITS=17)
  # Tracing comparisons helps a fuzzer to guess what a reader expects. Elsewhere it only costs time.
  add_compile_options(-fsanitize=fuzzer-no-link -fno-sanitize-coverage=trace-cmp,stack-depth)
  file(GLOB readers lib/spirv/dis/*.c lib/text/*.c lib/wire/*.c)
  set_source_files_properties(${readers} PROPERTIES COMPILE_OPTIONS -fsanitize-coverage=trace-cmp)
endif()
