/* All of vir's public API. The functions of vir/llvm.h are in libvir-llvm, and the others in libvir. */
#ifndef VIR_VIR_H
#define VIR_VIR_H

#include "vir/builder.h"
#include "vir/context.h"
#include "vir/disassemble.h"
#include "vir/format.h"
#include "vir/inspect.h"
#include "vir/literal.h"
#include "vir/llvm.h"
#include "vir/model.h"
#include "vir/module.h"
#include "vir/pass.h"
#include "vir/quant.h"
#include "vir/reduce.h"
#include "vir/run.h"
#include "vir/spirv.h"
#include "vir/target.h"
#include "vir/type.h"
#include "vir/vulkan.h"
#include "vir/wire.h"

#endif
