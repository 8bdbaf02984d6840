/* SPIR-V's enumerants: those of SPIRV-Headers, and the few that came after its oldest supported version, 1.3.239. */
#ifndef VIR_SPIRV_ENUMERANTS_H
#define VIR_SPIRV_ENUMERANTS_H

#include <spirv/unified1/spirv.h>

/* They are macros, so that they may repeat what a newer header declares. */

/* SPV_KHR_cooperative_matrix */
#define SpvCapabilityCooperativeMatrixKHR 6022
#define SpvOpTypeCooperativeMatrixKHR 4456
#define SpvOpCooperativeMatrixLoadKHR 4457
#define SpvOpCooperativeMatrixStoreKHR 4458
#define SpvOpCooperativeMatrixMulAddKHR 4459
#define SpvCooperativeMatrixOperandsMatrixASignedComponentsKHRMask 1
#define SpvCooperativeMatrixOperandsMatrixBSignedComponentsKHRMask 2
#define SpvCooperativeMatrixOperandsMatrixCSignedComponentsKHRMask 4
#define SpvCooperativeMatrixOperandsMatrixResultSignedComponentsKHRMask 8
#define SpvCooperativeMatrixLayoutRowMajorKHR 0
#define SpvCooperativeMatrixLayoutColumnMajorKHR 1
#define SpvCooperativeMatrixUseMatrixAKHR 0
#define SpvCooperativeMatrixUseMatrixBKHR 1
#define SpvCooperativeMatrixUseMatrixAccumulatorKHR 2

/* SPV_KHR_bfloat16 */
#define SpvCapabilityBFloat16TypeKHR 5116
#define SpvFPEncodingBFloat16KHR 0

/* SPV_EXT_float8 */
#define SpvCapabilityFloat8EXT 4212
#define SpvFPEncodingFloat8E4M3EXT 4214
#define SpvFPEncodingFloat8E5M2EXT 4215

/* SPV_EXT_long_vector */
#define SpvCapabilityLongVectorEXT 5425
#define SpvOpTypeVectorIdEXT 5288

/* SPV_VALVE_mixed_float_dot_product */
#define SpvCapabilityDotProductFloat16AccFloat32VALVE 6912
#define SpvCapabilityDotProductFloat16AccFloat16VALVE 6913
#define SpvCapabilityDotProductBFloat16AccVALVE 6914
#define SpvCapabilityDotProductFloat8AccFloat32VALVE 6915
#define SpvOpFDot2MixAcc32VALVE 6916
#define SpvOpFDot2MixAcc16VALVE 6917
#define SpvOpFDot4MixAcc32VALVE 6918

#endif
