// Written by tools/fit_polynomials.py. The errors are relative, and leave out all rounding.
inline constexpr Constant kLn2 = {0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56};
inline constexpr Constant kLn10 = {0x1.26bb1bbb55516p+1, -0x1.f48ad494ea3e9p-53};
inline constexpr Constant kLog2OfE = {0x1.71547652b82fep+0, 0x1.777d0ffda0d24p-56};
inline constexpr Constant kLog10OfE = {0x1.bcb7b1526e50ep-2, 0x1.95355baaafad3p-57};
inline constexpr Constant kLog10Of2 = {0x1.34413509f79ffp-2, -0x1.9dc1da994fd21p-59};
inline constexpr Constant kHalfPi = {0x1.921fb54442d18p+0, 0x1.1a62633145c07p-54};
inline constexpr Constant kTwelfth = {0x1.5555555555555p-4, 0x1.5555555555555p-58};
inline constexpr Constant kLogRootTwoPi = {0x1.d67f1c864beb5p-1, -0x1.65b5a1b7ff5dfp-55};

// exp(x) = 1 + x + x^2 P(x)
inline constexpr double kExp32[] = {  // 2^-26.2
    0.0013945443, 0.00836674, 0.0416663, 0.1666654, 0.5,
};
inline constexpr double kExp64[] = {  // 2^-61.7
    2.0924293263038544e-09, 2.5109203632990857e-08, 2.755724320496352e-07, 2.755724376004506e-06,
    2.4801587360172396e-05, 0.00019841269886528197, 0.0013888888888866865, 0.0083333333333215, 0.0416666666666667,
    0.16666666666666677, 0.5,
};
inline constexpr Polynomial kExp = {kExp32, kExp64};

// 2^x = 1 + x P(x)
inline constexpr double kPower32[] = {  // 2^-29.0
    0.00015356434, 0.0013399094, 0.009618428, 0.055503316, 0.24022648, 0.6931472,
};
inline constexpr double kPower64[] = {  // 2^-58.1
    4.4349866057422516e-10, 7.073782600887306e-09, 1.0178198025353416e-07, 1.3215435272526235e-06,
    1.5252733496489303e-05, 0.00015403530457163854, 0.0013333558146772964, 0.009618129107594048, 0.05550410866482007,
    0.2402265069591013, 0.6931471805599453,
};
inline constexpr Polynomial kPower = {kPower32, kPower64};

// The same, for a term of at most 0.16
inline constexpr double kRoughPower32[] = {  // 2^-26.0
    0.0013405806, 0.009672005, 0.05550313, 0.2402223, 0.6931472,
};
inline constexpr Polynomial kRoughPower = {kRoughPower32, {}};

// 2 atanh(x) = 2x + x^3 P(x^2)
inline constexpr double kLog32[] = {  // 2^-30.3
    0.29868412, 0.3997771, 0.66666776,
};
inline constexpr double kLog64[] = {  // 2^-59.5
    0.14799988166468042, 0.1531365779373, 0.18183579304391168, 0.22222198290349784, 0.2857142874512467,
    0.3999999999940218, 0.6666666666666736,
};
inline constexpr Polynomial kLog = {kLog32, kLog64};

// 2 atanh(x / 2) = x + x^3 / 12 + x^5 P(x^2)
inline constexpr double kPreciseLog32[] = {  // 2^-36.8
    0.00045750855, 0.0022302233, 0.012500049,
};
inline constexpr double kPreciseLog64[] = {  // 2^-66.3
    1.007081158279701e-06, 4.045538662499824e-06, 1.8782683516177764e-05, 8.877824218086921e-05, 0.0004340277836745737,
    0.0022321428570371573, 0.012500000000000722,
};
inline constexpr Polynomial kPreciseLog = {kPreciseLog32, kPreciseLog64};

// atanh(x) = x + x^3 P(x^2)
inline constexpr double kAtanh32[] = {  // 2^-28.2
    0.15222695, 0.19976957, 0.33333492,
};
inline constexpr double kAtanh64[] = {  // 2^-62.1
    0.06977082080679169, 0.06578314015422922, 0.07696078878250912, 0.0909081630886376, 0.11111112437492965,
    0.14285714275237013, 0.20000000000040016, 0.3333333333333328,
};
inline constexpr Polynomial kAtanh = {kAtanh32, kAtanh64};

// sin(x) = x + x^3 P(x^2)
inline constexpr double kSin32[] = {  // 2^-28.0
    -0.00019510555, 0.008332132, -0.16666654,
};
inline constexpr double kSin64[] = {  // 2^-57.8
    1.5892644150149065e-10, -2.5050687777435856e-08, 2.7557313251408427e-06, -0.00019841269828563493,
    0.008333333333320887, -0.16666666666666627,
};
inline constexpr Polynomial kSin = {kSin32, kSin64};

// cos(x) = 1 - x^2 / 2 + x^4 P(x^2)
inline constexpr double kCos32[] = {  // 2^-33.1
    2.4428302e-05, -0.0013887278, 0.041666646,
};
inline constexpr double kCos64[] = {  // 2^-63.9
    -1.1356951701293694e-11, 2.087567229255717e-09, -2.755731398573441e-07, 2.4801587288243456e-05,
    -0.0013888888888872188, 0.04166666666666659,
};
inline constexpr Polynomial kCos = {kCos32, kCos64};

// asin(x) = x + x^3 P(x^2)
inline constexpr double kAsin32[] = {  // 2^-27.6
    0.04223023, 0.024139168, 0.045479227, 0.074952185, 0.16666755,
};
inline constexpr double kAsin64[] = {  // 2^-55.9
    0.031960633438994634, -0.016296693492679756, 0.019575697433704842, 0.00651015663733046, 0.012173447962478098,
    0.013884572504899112, 0.017359773555866067, 0.022371753404234588, 0.030381959331497673, 0.04464285682374353,
    0.07500000000342034, 0.16666666666665392,
};
inline constexpr Polynomial kAsin = {kAsin32, kAsin64};

// atan(x) = x + x^3 P(x^2)
inline constexpr double kAtan32[] = {  // 2^-27.6
    -0.051401787, 0.10164503, -0.14175907, 0.19994293, -0.33333236,
};
inline constexpr double kAtan64[] = {  // 2^-57.9
    0.01013362582694901, -0.027459900157404443, 0.04188125196979119, -0.05122609544860311, 0.05858441182571138,
    -0.06663832687959569, 0.07692076187043423, -0.09090896398195891, 0.11111110666158999, -0.14285714276548658,
    0.1999999999990521, -0.33333333333332993,
};
inline constexpr Polynomial kAtan = {kAtan32, kAtan64};

// erf(x) = x + x P(x^2) up to 1
inline constexpr double kErfSmall32[] = {  // 2^-29.7
    7.8873854e-05, -0.00080203166, 0.0051894756, -0.026854413, 0.112835996, -0.37612626, 0.12837917,
};
inline constexpr Polynomial kErfSmall = {kErfSmall32, {}};

// erf(x) = 1 - 2^P(x - 1) from 1 to 4
inline constexpr double kErfLarge32[] = {  // 2^-29.4
    0.00026770393, -0.0026346198, 0.01426947, -0.05987253, -1.2163628, -3.8072243, -2.6684167,
};
inline constexpr Polynomial kErfLarge = {kErfLarge32, {}};

// erfc(x) = exp(-x^2) u P(1 - 4u), where u = 1 / (x + 2)
inline constexpr double kErfc32[] = {  // 2^-28.0
    7.0830414e-05, 4.9383543e-05, -0.0005927699, -0.0008342801, 0.0030621425, 0.0064765573, -0.021505559, -0.036441863,
    0.27947176, -0.6871607, 1.0215827,
};
inline constexpr Polynomial kErfc = {kErfc32, {}};

// lgamma(2 + x) = x P(x)
inline constexpr double kLogGamma32[] = {  // 2^-26.7
    -0.0007839089, -5.9816542e-05, -0.0013543058, 0.0029275655, -0.0073643047, 0.020580873, -0.06735294, 0.32246703,
    0.42278433,
};
inline constexpr double kLogGamma64[] = {  // 2^-58.3
    9.21501003072533e-07, 2.7416376107159533e-06, 4.354961806219752e-06, 2.7091777575157596e-06, 2.017458188740621e-06,
    -2.19246591965877e-06, 4.119797699224794e-06, -9.500841309637259e-06, 2.0519488950675712e-05, -4.49186366019108e-05,
    9.945783875414206e-05, -0.000223155111529379, 0.0005096694816733583, -0.001192753904026599, 0.0028905103319995787,
    -0.007385551028751372, 0.02058080842777091, -0.06735230105319778, 0.32246703342411326, 0.42278433509846713,
};
inline constexpr Polynomial kLogGamma = {kLogGamma32, kLogGamma64};

// lgamma(x) = (x - 1/2) log(x) - x + log(2 pi) / 2 + P(1 / x^2) / x
inline constexpr double kStirling32[] = {  // 2^-31.6
    0.00074122346, -0.002776377, 0.08333332,
};
inline constexpr double kStirling64[] = {  // 2^-59.2
    -0.001648349437846965, 0.0008370229855676619, -0.0005951973707755895, 0.000793650621690505, -0.0027777777774650064,
    0.08333333333333316,
};
inline constexpr Polynomial kStirling = {kStirling32, kStirling64};
