// Polynomial coefficients, lowest degree first, and a table. This is the output of coefficients.sollya.
#pragma once

#if BITS == 32
// expm1(x) = x + x^2 P(x): error below 2^-26
#define EXP_TERMS \
    0x1.fffffep-2f, 0x1.5554aap-3f, 0x1.55571p-5f, 0x1.122cbep-7f, \
    0x1.6b80e4p-10f
// 2 atanh(x) = 2x + x^3 P(x^2): error below 2^-34
#define ATANH_TERMS \
    0x1.555554p-1f, 0x1.999bd4p-2f, 0x1.23f1ap-2f, 0x1.ec1e3cp-3f
// sin(x) = x + x^3 P(x^2) up to pi/2: error below 2^-27
#define SIN_WIDE_TERMS \
    -0x1.55554cp-3f, 0x1.110ed8p-7f, -0x1.9f7056p-13f, 0x1.5dbe0ep-19f
// sin(x) = x + x^3 P(x^2) up to pi/4: error below 2^-27
#define SIN_TERMS \
    -0x1.555544p-3f, 0x1.1106cap-7f, -0x1.991e08p-13f
// cos(x) = 1 + x^2 P(x^2): error below 2^-32
#define COS_TERMS \
    -0x1p-1f, 0x1.555548p-5f, -0x1.6c0b18p-10f, 0x1.99a21p-16f
// asin(x) = x + x^3 P(x^2): error below 2^-27
#define ASIN_TERMS \
    0x1.5555c8p-3f, 0x1.330206p-4f, 0x1.747b72p-5f, 0x1.8c415ap-6f, \
    0x1.5959aap-5f
// atan(x) = x + x^3 P(x^2) up to tan(pi/8): error below 2^-25
#define ATAN_TERMS \
    -0x1.555454p-2f, 0x1.9924dap-3f, -0x1.1c3808p-3f, 0x1.49e716p-4f
// erf(x) = x P(x^2) up to 1: error below 2^-24
#define ERF_TERMS \
    0x1.20dd74p0f, -0x1.81266p-2f, 0x1.ce077cp-4f, -0x1.b5937p-6f, \
    0x1.420828p-8f, -0x1.268bc2p-11f
#define ERFC_PIVOT 2
// erfc(a) = exp(-a^2) x P(x), x = ERFC_PIVOT / (a + ERFC_PIVOT): error below 2^-24
#define ERFC_TERMS \
    0x1.20db36p-2f, 0x1.2127e2p-2f, 0x1.f1d37cp-3f, 0x1.9f4d36p-3f, \
    -0x1.b7fd72p-6f, 0x1.1d14ccp-2f, -0x1.f330b6p-2f, 0x1.238c6cp-2f, \
    -0x1.e420f6p-5f
#define ERF_SATURATED 4.25
// erf(x + 1) = 1 - P(x)^16: error below 2^-22
#define ERF_TAIL_TERMS \
    0x1.c81b06p-1f, -0x1.2ce86cp-3f, -0x1.1d70c2p-5f, 0x1.3bf8fep-8f, \
    0x1.88cccp-10f, -0x1.1394p-12f
// log1p(x) = x + x^2 P(x): error below 2^-24
#define LOG_TERMS \
    -0x1.fffffap-2f, 0x1.5556f2p-2f, -0x1.0004bp-2f, 0x1.98d336p-3f, \
    -0x1.535a3cp-3f, 0x1.317e22p-3f, -0x1.251406p-3f, 0x1.660ee2p-4f
#else
// expm1(x) = x + x^2 P(x): error below 2^-55
#define EXP_TERMS \
    0x1.0000000000005p-1, 0x1.5555555555536p-3, 0x1.5555555551f4bp-5, 0x1.1111111119ccap-7, \
    0x1.6c16c17fdca4bp-10, 0x1.a01a01716a6dp-13, 0x1.a019a4253ef0bp-16, 0x1.71de8dad11b93p-19, \
    0x1.28a55acff342ep-22, 0x1.ae679653bd516p-26
// 2 atanh(x) = 2x + x^3 P(x^2): error below 2^-59
#define ATANH_TERMS \
    0x1.5555555555592p-1, 0x1.999999997ff2bp-2, 0x1.24924941e082ap-2, 0x1.c71c521481016p-3, \
    0x1.74663d045f9e1p-3, 0x1.39a1e2d9e1db6p-3, 0x1.2f041b9b27d8ep-3
// sin(x) = x + x^3 P(x^2) up to pi/2: error below 2^-61
#define SIN_WIDE_TERMS \
    -0x1.5555555555555p-3, 0x1.11111111110c8p-7, -0x1.a01a01a014d5ap-13, 0x1.71de3a529f7ebp-19, \
    -0x1.ae6454d3a124dp-26, 0x1.6123ccc1e1ba2p-33, -0x1.ae436e8919ea8p-41, 0x1.882ffae530e19p-49
// sin(x) = x + x^3 P(x^2) up to pi/4: error below 2^-57
#define SIN_TERMS \
    -0x1.5555555555547p-3, 0x1.111111110f575p-7, -0x1.a01a019badf62p-13, 0x1.71de351f67b1p-19, \
    -0x1.ae5e1fe4951fdp-26, 0x1.5d7e52a3c738cp-33
// cos(x) = 1 + x^2 P(x^2): error below 2^-63
#define COS_TERMS \
    -0x1p-1, 0x1.5555555555549p-5, -0x1.6c16c16c14bfp-10, 0x1.a01a019c2a64fp-16, \
    -0x1.27e4f7aa12cf9p-22, 0x1.1ee9abc7ccdd1p-29, -0x1.8f8dd7bfa09abp-37
// asin(x) = x + x^3 P(x^2): error below 2^-55
#define ASIN_TERMS \
    0x1.555555555539p-3, 0x1.333333336e80fp-4, 0x1.6db6db427a4f9p-5, 0x1.f1c72c38fb295p-6, \
    0x1.6e89f4401af12p-6, 0x1.1c6be1a66c286p-6, 0x1.c6fdc1ad0a76dp-7, 0x1.8ec2fc9502512p-7, \
    0x1.abcf5d71aea62p-8, 0x1.3ff4a924fe515p-6, -0x1.09d327898dbf7p-6, 0x1.056d6c4746a5dp-5
// atan(x) = x + x^3 P(x^2) up to tan(pi/8): error below 2^-54
#define ATAN_TERMS \
    -0x1.5555555555318p-2, 0x1.999999994974fp-3, -0x1.249249057d16dp-3, 0x1.c71c65cf94607p-4, \
    -0x1.745bc32fe349p-4, 0x1.3afc355b0881bp-4, -0x1.10052eccdff74p-4, 0x1.d254f915531d3p-5, \
    -0x1.65182eca1dcb6p-5, 0x1.5c508c9a9720fp-6
// erf(x) = x P(x^2) up to 1: error below 2^-56
#define ERF_TERMS \
    0x1.20dd750429b6dp0, -0x1.812746b0379b2p-2, 0x1.ce2f21a0408d1p-4, -0x1.b82ce311ee09bp-6, \
    0x1.565bccf7e2856p-8, -0x1.c02db0149d904p-11, 0x1.f9a2b75531772p-14, -0x1.f4ca204c771c5p-17, \
    0x1.b97e44280cfb9p-20, -0x1.5bfe76384472p-23, 0x1.d6e3ddfeb1f49p-27, -0x1.ab15c51d2ebebp-31
#define ERFC_PIVOT 4
// erfc(a) = exp(-a^2) x P(x), x = ERFC_PIVOT / (a + ERFC_PIVOT): error below 2^-52
#define ERFC_TERMS \
    0x1.20dd75061f99fp-3, 0x1.20dd74935cafep-3, 0x1.17d69505fdfddp-3, 0x1.05c7f5563a3acp-3, \
    0x1.d7297f7bf24f8p-4, 0x1.95237bd42def6p-4, 0x1.4f27f15af3149p-4, 0x1.e2fcf29dc1f19p-5, \
    0x1.d7627bee6bd08p-5, -0x1.b874b03d72171p-8, 0x1.8064088a8913p-4, -0x1.dc974c0e60681p-4, \
    0x1.15fd7542af044p-3, -0x1.0182cd8de905fp-4, -0x1.6612641a8e50cp-4, 0x1.c646d1d668a64p-3, \
    -0x1.06547bf28c07fp-2, 0x1.6f60c0511df2ap-3, -0x1.395dc0a053f84p-4, 0x1.2cd7834410a42p-6, \
    -0x1.f602b9d62df3fp-10
#define ERF_SATURATED 6.25
// erf(x + 1) = 1 - P(x)^16: error below 2^-51
#define ERF_TAIL_TERMS \
    0x1.c81b062e507d8p-1, -0x1.2ce974f71362ep-3, -0x1.1d48a77673111p-5, 0x1.381806d84adfcp-8, \
    0x1.9a88c7b118585p-10, -0x1.27462e01debf1p-12, -0x1.983d921228373p-17, 0x1.e148ed48f8b5cp-18, \
    -0x1.ce673d3104ba3p-20, 0x1.2c1e905123441p-21, -0x1.22c141d5708e4p-23, 0x1.4b5858d65494ap-26, \
    -0x1.09e176ebeab14p-30, -0x1.a230bfd3c4f68p-33, 0x1.63674f92fe13dp-35, -0x1.5f9cca0b3d88cp-39
// 2 atanh(x) = 2x + 2/3 x^3 + x^5 P(x^2): error below 2^-66
#define ATANH_FINE_TERMS \
    0x1.9999999999b3p-2, 0x1.2492492457d62p-2, 0x1.c71c722d673p-3, 0x1.745ce9e27fce6p-3, \
    0x1.3b1eec502348cp-3, 0x1.0f7fe089129b5p-3, 0x1.0e431a3cc5b02p-3
#endif

// ((x + 0.055) / 1.055)^2.4 = P(x): error below 2^-16
#define SRGB_DECODE_TERMS \
    0x1.b89p-11f, 0x1.2673a2p-5f, 0x1.e6887ep-2f, 0x1.e0dc9ap-1f, \
    -0x1.2b8b76p0f, 0x1.9f2e3cp0f, -0x1.91f264p0f, 0x1.c0bc92p-1f, \
    -0x1.ac54dap-3f
// For each float x from 2^e, where e is 15 to 128: the bits of 1/pi that x / pi modulo 2 depends on, as 29 and 53.
#define INVERSE_PI_BITS \
    {0x1.45f306ep-2, -0x1.b1bbead603d8bp-33}, {0x1.45f306ep-2, -0x1.b1bbead603d8bp-33}, \
    {0x1.45f306ep-2, -0x1.b1bbead603d8bp-33}, {0x1.45f306ep-2, -0x1.b1bbead603d8bp-33}, \
    {0x1.45f306ep-2, -0x1.b1bbead603d8bp-33}, {0x1.45f306ep-2, -0x1.b1bbead603d8bp-33}, \
    {0x1.45f306ep-2, -0x1.b1bbead603d8bp-33}, {0x1.45f306ep-2, -0x1.b1bbead603d8bp-33}, \
    {0x1.45f306ep-2, -0x1.b1bbead603d8bp-33}, {0x1.45f306ep-2, -0x1.b1bbead603d8bp-33}, \
    {0x1.45f306ep-2, -0x1.b1bbead603d8bp-33}, {0x1.17cc1b7p-4, 0x1.391054a7f09d6p-35}, \
    {0x1.17cc1b7p-4, 0x1.391054a7f09d6p-35}, {0x1.7cc1b72p-8, 0x1.c882a53f84ebp-38}, \
    {0x1.7cc1b72p-8, 0x1.c882a53f84ebp-38}, {0x1.7cc1b72p-8, 0x1.c882a53f84ebp-38}, \
    {0x1.7cc1b72p-8, 0x1.c882a53f84ebp-38}, {0x1.f306dcap-10, -0x1.bbead603d8a83p-41}, \
    {0x1.f306dcap-10, -0x1.bbead603d8a83p-41}, {0x1.e60db94p-11, -0x1.bbead603d8a83p-41}, \
    {0x1.cc1b727p-12, 0x1.1054a7f09d5f4p-43}, {0x1.9836e4ep-13, 0x1.1054a7f09d5f4p-43}, \
    {0x1.306dc9dp-14, -0x1.df56b01ec5417p-44}, {0x1.836e4e4p-17, 0x1.054a7f09d5f48p-47}, \
    {0x1.836e4e4p-17, 0x1.054a7f09d5f48p-47}, {0x1.836e4e4p-17, 0x1.054a7f09d5f48p-47}, \
    {0x1.06dc9c9p-18, -0x1.f56b01ec5417p-48}, {0x1.b727221p-24, -0x1.5ac07b1505c16p-54}, \
    {0x1.b727221p-24, -0x1.5ac07b1505c16p-54}, {0x1.b727221p-24, -0x1.5ac07b1505c16p-54}, \
    {0x1.b727221p-24, -0x1.5ac07b1505c16p-54}, {0x1.b727221p-24, -0x1.5ac07b1505c16p-54}, \
    {0x1.b727221p-24, -0x1.5ac07b1505c16p-54}, {0x1.6e4e441p-25, 0x1.4a7f09d5f47d5p-55}, \
    {0x1.b939105p-27, 0x1.29fc2757d1f53p-57}, {0x1.b939105p-27, 0x1.29fc2757d1f53p-57}, \
    {0x1.727220bp-28, -0x1.ac07b1505c159p-58}, {0x1.c9c882ap-30, 0x1.4fe13abe8fa9ap-60}, \
    {0x1.c9c882ap-30, 0x1.4fe13abe8fa9ap-60}, {0x1.9391055p-31, -0x1.603d8a82e0acbp-61}, \
    {0x1.27220a9p-32, 0x1.3f84eafa3ea6ap-62}, {0x1.391054ap-35, 0x1.fc2757d1f534ep-65}, \
    {0x1.391054ap-35, 0x1.fc2757d1f534ep-65}, {0x1.391054ap-35, 0x1.fc2757d1f534ep-65}, \
    {0x1.c882a54p-38, -0x1.ec54170565912p-72}, {0x1.c882a54p-38, -0x1.ec54170565912p-72}, \
    {0x1.c882a54p-38, -0x1.ec54170565912p-72}, {0x1.91054a8p-39, -0x1.ec54170565912p-72}, \
    {0x1.220a95p-40, -0x1.ec54170565912p-72}, {0x1.1054a7fp-43, 0x1.3abe8fa9a6eep-76}, \
    {0x1.1054a7fp-43, 0x1.3abe8fa9a6eep-76}, {0x1.1054a7fp-43, 0x1.3abe8fa9a6eep-76}, \
    {0x1.054a7f1p-47, -0x1.8a82e0acb223fp-77}, {0x1.054a7f1p-47, -0x1.8a82e0acb223fp-77}, \
    {0x1.054a7f1p-47, -0x1.8a82e0acb223fp-77}, {0x1.054a7f1p-47, -0x1.8a82e0acb223fp-77}, \
    {0x1.529fc27p-53, 0x1.5f47d4d377037p-83}, {0x1.529fc27p-53, 0x1.5f47d4d377037p-83}, \
    {0x1.529fc27p-53, 0x1.5f47d4d377037p-83}, {0x1.529fc27p-53, 0x1.5f47d4d377037p-83}, \
    {0x1.529fc27p-53, 0x1.5f47d4d377037p-83}, {0x1.529fc27p-53, 0x1.5f47d4d377037p-83}, \
    {0x1.4a7f09dp-55, 0x1.7d1f534ddc0dbp-85}, {0x1.4a7f09dp-55, 0x1.7d1f534ddc0dbp-85}, \
    {0x1.29fc275p-57, 0x1.f47d4d377036ep-87}, {0x1.29fc275p-57, 0x1.f47d4d377036ep-87}, \
    {0x1.4fe13acp-60, -0x1.70565911f924fp-92}, {0x1.4fe13acp-60, -0x1.70565911f924fp-92}, \
    {0x1.4fe13acp-60, -0x1.70565911f924fp-92}, {0x1.3f84ebp-62, -0x1.70565911f924fp-92}, \
    {0x1.3f84ebp-62, -0x1.70565911f924fp-92}, {0x1.fc2757dp-65, 0x1.f534ddc0db629p-97}, \
    {0x1.fc2757dp-65, 0x1.f534ddc0db629p-97}, {0x1.fc2757dp-65, 0x1.f534ddc0db629p-97}, \
    {0x1.f84eafap-66, 0x1.f534ddc0db629p-97}, {0x1.f09d5f4p-67, 0x1.f534ddc0db629p-97}, \
    {0x1.e13abe9p-68, -0x1.596447e493ad5p-102}, {0x1.c2757d2p-69, -0x1.596447e493ad5p-102}, \
    {0x1.84eafa4p-70, -0x1.596447e493ad5p-102}, {0x1.09d5f48p-71, -0x1.596447e493ad5p-102}, \
    {0x1.3abe8fbp-76, -0x1.96447e493ad4dp-106}, {0x1.3abe8fbp-76, -0x1.96447e493ad4dp-106}, \
    {0x1.3abe8fbp-76, -0x1.96447e493ad4dp-106}, {0x1.3abe8fbp-76, -0x1.96447e493ad4dp-106}, \
    {0x1.3abe8fbp-76, -0x1.96447e493ad4dp-106}, {0x1.d5f47d5p-79, -0x1.6447e493ad4cep-110}, \
    {0x1.d5f47d5p-79, -0x1.6447e493ad4cep-110}, {0x1.d5f47d5p-79, -0x1.6447e493ad4cep-110}, \
    {0x1.abe8faap-80, -0x1.6447e493ad4cep-110}, {0x1.57d1f53p-81, 0x1.377036d8a5665p-111}, \
    {0x1.5f47d4dp-83, 0x1.bb81b6c52b328p-114}, {0x1.5f47d4dp-83, 0x1.bb81b6c52b328p-114}, \
    {0x1.7d1f535p-85, -0x1.11f924eb53362p-116}, {0x1.7d1f535p-85, -0x1.11f924eb53362p-116}, \
    {0x1.f47d4d3p-87, 0x1.dc0db6295993cp-117}, {0x1.f47d4d3p-87, 0x1.dc0db6295993cp-117}, \
    {0x1.e8fa9a7p-88, -0x1.1f924eb53361ep-120}, {0x1.d1f534ep-89, -0x1.1f924eb53361ep-120}, \
    {0x1.a3ea69cp-90, -0x1.1f924eb53361ep-120}, {0x1.47d4d37p-91, 0x1.c0db6295993c4p-121}, \
    {0x1.1f534dep-93, -0x1.f924eb53361dep-124}, {0x1.1f534dep-93, -0x1.f924eb53361dep-124}, \
    {0x1.f534ddcp-97, 0x1.b6c52b3278872p-130}, {0x1.f534ddcp-97, 0x1.b6c52b3278872p-130}, \
    {0x1.f534ddcp-97, 0x1.b6c52b3278872p-130}, {0x1.f534ddcp-97, 0x1.b6c52b3278872p-130}, \
    {0x1.ea69bb8p-98, 0x1.b6c52b3278872p-130}, {0x1.d4d377p-99, 0x1.b6c52b3278872p-130}, \
    {0x1.a9a6eep-100, 0x1.b6c52b3278872p-130}, {0x1.534ddc1p-101, -0x1.24eb53361de38p-132}, \
    {0x1.4d37703p-103, 0x1.b6295993c439p-133}, {0x1.4d37703p-103, 0x1.b6295993c439p-133}, \
    {0x1.34ddc0ep-105, -0x1.275a99b0ef1bfp-135}, {0x1.34ddc0ep-105, -0x1.275a99b0ef1bfp-135}
