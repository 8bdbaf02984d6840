/* Each polynomial minimizes the greatest relative error of the left side of its formula in format.h, on the interval
 * given there. It comes from the Remez exchange on 500 Chebyshev points, in arithmetic of 60 digits. Where that did
 * better than rounding all coefficients at once, they were rounded to the format from the lowest up, and the rest
 * fitted again after each. */
#include "passes/expand-math/format.h"

#define POLYNOMIAL(...) {(const double[]){__VA_ARGS__}, sizeof((const double[]){__VA_ARGS__}) / sizeof(double)}

const vir_float_format vir_f32_format = {
    .word = &vir_u32,
    .fraction_bits = 23,
    .bias = 127,
    .largest_plain_angle = 0x1p17,
    .ln2 = {0x1.62e43p-1, -0x1.05c61p-29},
    .log2_e = {0x1.715476p+0, 0x1.4ae0cp-26},
    .half_pi = {0x1.921fb6p+0, -0x1.777a5cp-25, -0x1.ee59dap-50},
    .exp = POLYNOMIAL(0x1.fffffep-2, 0x1.5554bp-3, 0x1.555674p-5, 0x1.122818p-7, 0x1.6bec1p-10),
    .atanh = POLYNOMIAL(0x1.55557ap-2, 0x1.995ed6p-3, 0x1.31e096p-3),
    .sin = POLYNOMIAL(-0x1.555544p-3, 0x1.1106aep-7, -0x1.990f92p-13),
    .cos = POLYNOMIAL(-0x1p-1, 0x1.555548p-5, -0x1.6c0af4p-10, 0x1.99911cp-16),
    .tan = POLYNOMIAL(0x1.555564p-2, 0x1.110c88p-3, 0x1.bb0b9cp-5, 0x1.5ab798p-6, 0x1.6d77ap-7, -0x1.4e34f8p-12,
                      0x1.2c2972p-8),
    .asin = POLYNOMIAL(0x1.5555c8p-3, 0x1.330204p-4, 0x1.747bb8p-5, 0x1.8c3e5p-6, 0x1.595c6p-5),
    .atan = POLYNOMIAL(-0x1.5554dcp-2, 0x1.9978ecp-3, -0x1.230a94p-3, 0x1.b4deb6p-4, -0x1.3550fcp-4, 0x1.61ef3cp-5,
                       -0x1.0c18ccp-6, 0x1.7ea912p-9),
    .sinh = POLYNOMIAL(0x1.555598p-3, 0x1.10f76p-7, 0x1.ab428ap-13),
};

const vir_float_format vir_f64_format = {
    .word = &vir_u64,
    .fraction_bits = 52,
    .bias = 1023,
    .largest_plain_angle = 0x1p40,
    .ln2 = {0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56},
    .log2_e = {0x1.71547652b82fep+0, 0x1.777d0ffda0d24p-56},
    .half_pi = {0x1.921fb54442d18p+0, 0x1.1a62633145c07p-54, -0x1.f1976b7ed8fbcp-110},
    .exp = POLYNOMIAL(0x1p-1, 0x1.5555555555559p-3, 0x1.555555555553ep-5, 0x1.111111110f69dp-7, 0x1.6c16c16c1f1b4p-10,
                      0x1.a01a01afef441p-13, 0x1.a01a017b8516p-16, 0x1.71ddf83253c3p-19, 0x1.27e536740a057p-22,
                      0x1.af5f0610eb5c4p-26, 0x1.1ee88005b6b26p-29),
    .atanh = POLYNOMIAL(0x1.5555555555592p-2, 0x1.999999997ff21p-3, 0x1.24924941e140bp-3, 0x1.c71c5213d894dp-4,
                        0x1.74663d27b3de5p-4, 0x1.39a1df4dfa125p-4, 0x1.2f043ec6cd467p-4),
    .sin = POLYNOMIAL(-0x1.5555555555545p-3, 0x1.111111110f26dp-7, -0x1.a01a019b4e196p-13, 0x1.71de34ccf1d92p-19,
                      -0x1.ae5ddfc8c429dp-26, 0x1.5d6bde8f2833fp-33),
    .cos = POLYNOMIAL(-0x1p-1, 0x1.5555555555548p-5, -0x1.6c16c16c149a5p-10, 0x1.a01a019bef03fp-16,
                      -0x1.27e4f77e2c0a4p-22, 0x1.1ee98d7bf7125p-29, -0x1.8f7e018f6467bp-37),
    .tan = POLYNOMIAL(0x1.5555555555565p-2, 0x1.111111110fd6ap-3, 0x1.ba1ba1bb2fee7p-5, 0x1.664f48455949p-6,
                      0x1.226e3d798a513p-7, 0x1.d6d26d3fe0be7p-9, 0x1.7db8447782de6p-10, 0x1.3479fe52560dbp-11,
                      0x1.0168c1ac6ae6p-12, 0x1.4c1757412b412p-14, 0x1.3b08bbc97a6d7p-14, -0x1.29c6f2a117cecp-15,
                      0x1.dc495aedbe296p-15, -0x1.da25ef4ea5675p-16, 0x1.663ddd48e9433p-17),
    .asin = POLYNOMIAL(0x1.555555555539p-3, 0x1.333333336e82fp-4, 0x1.6db6db42783b1p-5, 0x1.f1c72c39d4d5ep-6,
                       0x1.6e89f42866ee8p-6, 0x1.1c6be3347231cp-6, 0x1.c6fda0510c0ccp-7, 0x1.8ec3e6b69c4e7p-7,
                       0x1.abc7003ad2507p-8, 0x1.3ffaa9b7a3451p-6, -0x1.09dcf967cdfd7p-6, 0x1.0570ea49948a1p-5),
    .atan = POLYNOMIAL(-0x1.5555555555526p-2, 0x1.99999999955b2p-3, -0x1.249249237f2d5p-3, 0x1.c71c717fbda5ap-4,
                       -0x1.745d11acbb946p-4, 0x1.3b13668101b24p-4, -0x1.110e5034d82dbp-4, 0x1.e1bb99a0648b4p-5,
                       -0x1.ae5e3373a07c9p-5, 0x1.82d9ec8900e21p-5, -0x1.59a164db69ef1p-5, 0x1.2c28ad98ae925p-5,
                       -0x1.e9e6dba195cd1p-6, 0x1.6823cd27b76bp-6, -0x1.c75e24b4f3bbbp-7, 0x1.d76f389e7b934p-8,
                       -0x1.79e9d0295da25p-9, 0x1.b384f2303a1d9p-11, -0x1.3ecbc9e5035a8p-13, 0x1.bb3bf34d701d7p-17),
    .sinh = POLYNOMIAL(0x1.5555555555556p-3, 0x1.111111111101ep-7, 0x1.a01a01a03726ap-13, 0x1.71de3a3b06992p-19,
                       0x1.ae646ff5491ddp-26, 0x1.6116f473edac6p-33, 0x1.b5c8adf4ad5fep-41),
};

uint64_t vir_two_over_pi_word(unsigned word_bits, unsigned index) {
  static const uint64_t fraction[] = {
      0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561, 0xb7246e3a424dd2e0,
      0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41, 0x3991d639835339f4,
      0x9c845f8bbdf9283b, 0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d,
      0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab,
  };
  unsigned start = index * word_bits;
  return fraction[start / 64] << start % 64 >> (64 - word_bits);
}
