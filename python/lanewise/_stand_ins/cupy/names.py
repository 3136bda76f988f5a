"""Which names each of CuPy's modules has, and where they come from. A name that CuPy lacks is missing here too."""

from typing import NamedTuple


class Names(NamedTuple):
    """Each is a list of names. `ours=theirs` takes one from the host's module under another name."""

    host: str = ""  # the module that they are forwarded to
    # Functions and classes, by which of their arguments CuPy takes from the host:
    not_even_lists: str = ""
    none: str = ""
    all_but_first: str = ""
    all: str = ""
    sizes: str = ""  # They take no array, not even one with no dimensions.
    methods: str = ""  # They only call a method of their first argument, so a host array gives a host result.
    queries: str = ""  # of shapes and types, with a result on the host
    readers: str = ""  # of elements, with a result on the host
    same: str = ""  # the very objects of the host's module
    own: str = ""  # our modules, with all their public names or with `module:name,name`


_KERNELS = "raw:RawKernel,RawModule elementwise:ElementwiseKernel reduction:ReductionKernel"

MODULES = {
    "cupy": Names(
        "numpy",
        not_even_lists="""bincount clip convolve correlate digitize dot in1d=isin inner interp isin kron meshgrid
            outer polyadd polyfit polymul polysub putmask searchsorted trapezoid union1d vdot where""",
        none="""abs absolute acos=arccos acosh=arccosh add all alltrue=all angle any arccos arccosh arcsin arcsinh
            arctan arctan2 arctanh argmax argmin argpartition argwhere ascontiguousarray asfortranarray asin=arcsin
            asinh=arcsinh atan2=arctan2 atan=arctan atanh=arctanh bitwise_and bitwise_count bitwise_invert=invert
            bitwise_left_shift=left_shift bitwise_not bitwise_or bitwise_right_shift=right_shift bitwise_xor cbrt
            ceil choose column_stack concat=concatenate concatenate conj conjugate copysign cos cosh cumprod
            cumproduct=cumprod cumsum cumulative_prod cumulative_sum deg2rad degrees diag_indices_from divide divmod
            ediff1d equal exp exp2 expm1 fabs fix flatnonzero float_power floor floor_divide fmax fmin fmod frexp
            gcd greater greater_equal heaviside hypot i0 invert isfinite isinf isnan isneginf isposinf lcm ldexp
            left_shift less less_equal lexsort log log10 log1p log2 logaddexp logaddexp2 logical_and logical_not
            logical_or logical_xor matmul maximum median minimum mod modf multiply nan_to_num nanargmax nanargmin
            nancumprod nancumsum nanmax nanmean nanmedian nanmin nanprod nanstd nansum nanvar negative nextafter
            nonzero not_equal packbits partition poly positive pow=power power ptp rad2deg radians ravel_multi_index
            reciprocal remainder repeat right_shift rint select sign signbit sin sinc sinh sometrue=any sqrt square
            stack subtract tan tanh tensordot trapz=trapezoid trim_zeros true_divide trunc unpackbits""",
        all_but_first="""apply_over_axes array_split broadcast_to delete dsplit expand_dims fill_diagonal histogram
            histogram2d histogramdd hsplit moveaxis percentile piecewise place polyval put_along_axis quantile
            reshape roll rollaxis split take_along_axis tile vsplit""",
        sizes="eye identity indices ones tri zeros",
        all="""append apply_along_axis arange around asarray_chkfinite atleast_1d atleast_2d atleast_3d average
            bartlett blackman broadcast_arrays compress corrcoef cov cross diag diag_indices diagflat diff dstack
            einsum extract frombuffer fromfile fromfunction fromiter fromstring full full_like genfromtxt gradient
            hamming hanning hstack imag intersect1d isclose iscomplex isreal ix_ kaiser linspace loadtxt logspace
            mask_indices ones_like pad poly1d real require resize roots round round_=round row_stack=vstack
            setdiff1d setxor1d sort_complex tril tril_indices tril_indices_from triu triu_indices triu_indices_from
            unique unique_all unique_counts unique_inverse unique_values unravel_index unwrap vander vstack
            zeros_like""",
        methods="""amax amin copy diagonal flip fliplr flipud matrix_transpose max mean min permute_dims=transpose
            prod product=prod ravel real_if_close rot90 sort squeeze std sum swapaxes trace transpose var""",
        queries="""can_cast common_type iscomplexobj isfortran isrealobj may_share_memory min_scalar_type ndim
            result_type shape shares_memory size""",
        readers="array2string array_repr array_str save savetxt savez savez_compressed",
        same="""AxisError=exceptions.AxisError ComplexWarning=exceptions.ComplexWarning Inf=inf Infinity=inf NAN=nan
            NaN=nan PINF=inf RankWarning=exceptions.RankWarning
            VisibleDeprecationWarning=exceptions.VisibleDeprecationWarning base_repr binary_repr bool bool_
            broadcast_shapes byte cdouble cfloat=complex128 complex128 complex64 complex_=complex128 complexfloating
            csingle double dtype e euler_gamma finfo float16 float32 float64 float_=float64 floating
            format_float_positional format_float_scientific generic get_printoptions half iinfo index_exp inexact
            inf infty=inf int16 int32 int64 int8 int_ intc integer intp isdtype isscalar issubdtype iterable long
            longlong mintypecode nan ndindex newaxis number pi printoptions promote_types s_ set_printoptions short
            signedinteger single singlecomplex=complex64 typename ubyte uint uint16 uint32 uint64 uint8 uintc uintp
            ulong ulonglong unsignedinteger ushort""",
        own=f"functions extras:__version__ {_KERNELS}",
    ),
    "cupy._core": Names(own=f"functions:ndarray,ufunc {_KERNELS}"),
    "cupy._core.core": Names(own="functions:ndarray"),
    "cupy.cuda": Names(own="streams memory functions:is_available"),
    "cupy.cuda.compiler": Names(own="raw:CompileException"),
    "cupy.cuda.driver": Names(own="raw:CUDADriverError"),
    "cupy.cuda.device": Names(own="streams:Device,get_device_id"),
    "cupy.cuda.memory": Names(own="memory"),
    "cupy.cuda.nvtx": Names(own="extras:Mark,MarkC,RangePop,RangePush,RangePushC"),
    "cupy.cuda.pinned_memory": Names(own="memory:PinnedMemoryPool,alloc_pinned_memory,set_pinned_memory_allocator"),
    "cupy.cuda.runtime": Names(own="runtime"),
    "cupy.cuda.stream": Names(own="streams:Event,ExternalStream,Stream,get_current_stream,get_elapsed_time"),
    "cupy.exceptions": Names("numpy.exceptions", same="AxisError ComplexWarning RankWarning VisibleDeprecationWarning"),
    "cupy.fft": Names(
        "numpy.fft",
        none="fft fft2 fftn hfft ifft ifft2 ifftn ihfft irfft irfft2 irfftn rfft rfft2 rfftn",
        all="fftfreq fftshift ifftshift rfftfreq",
    ),
    "cupy.lib": Names(),
    "cupy.lib.stride_tricks": Names("numpy.lib.stride_tricks", all_but_first="as_strided", all="sliding_window_view"),
    "cupy.linalg": Names(
        "numpy.linalg",
        not_even_lists="lstsq matmul",
        none="det eigh eigvalsh matrix_power pinv qr slogdet svd tensorinv tensorsolve",
        all="cond cross norm",
        methods="matrix_transpose",
        same="LinAlgError",
        own="linalg",
    ),
    "cupy.polynomial": Names(),
    "cupy.polynomial.polynomial": Names(
        "numpy.polynomial.polynomial", all_but_first="polycompanion polyval polyvalfromroots polyvander"
    ),
    "cupy.random": Names(own="random"),
    "cupy.testing": Names(
        "numpy.testing",
        readers="""assert_allclose assert_array_almost_equal assert_array_almost_equal_nulp assert_array_equal
            assert_array_less assert_array_max_ulp""",
    ),
    "cupy.typing": Names("numpy.typing", same="ArrayLike DTypeLike NBitBase NDArray"),
    "cupyx": Names(
        own="""extras:empty_pinned,empty_like_pinned,zeros_pinned,zeros_like_pinned
            extras:rsqrt,scatter_add,scatter_max,scatter_min,errstate"""
    ),
    "cupyx.profiler": Names(own="extras:benchmark,profile,time_range"),
    "cupyx.scipy": Names(own="extras:get_array_module"),
    "cupyx.scipy.fft": Names(
        "scipy.fft",
        none="""dct dctn dst dstn fft fft2 fftn fht hfft hfft2 hfftn idct idctn idst idstn ifft ifft2 ifftn ifht
            ihfft ihfft2 ihfftn irfft irfft2 irfftn rfft rfft2 rfftn""",
        all="fftfreq fftshift ifftshift rfftfreq",
        same="next_fast_len",
    ),
    "cupyx.scipy.fftpack": Names("scipy.fftpack", none="fft fft2 fftn ifft ifft2 ifftn irfft rfft"),
    "cupyx.scipy.interpolate": Names(
        "scipy.interpolate",
        all="""Akima1DInterpolator BPoly BSpline BarycentricInterpolator CloughTocher2DInterpolator
            CubicHermiteSpline CubicSpline InterpolatedUnivariateSpline KroghInterpolator LSQUnivariateSpline
            LinearNDInterpolator NdBSpline NdPPoly NearestNDInterpolator PPoly PchipInterpolator RBFInterpolator
            RegularGridInterpolator UnivariateSpline barycentric_interpolate interp1d interpn krogh_interpolate
            make_interp_spline make_lsq_spline pchip_interpolate splantider splder""",
    ),
    "cupyx.scipy.linalg": Names(
        "scipy.linalg",
        not_even_lists="khatri_rao solve_triangular",
        none="circulant companion convolution_matrix expm fiedler hankel leslie lu_factor lu_solve toeplitz",
        all="bandwidth block_diag dft fiedler_companion hadamard helmert hilbert lu",
    ),
    "cupyx.scipy.ndimage": Names(
        "scipy.ndimage",
        none="""binary_closing binary_dilation binary_erosion binary_opening convolve convolve1d correlate
            correlate1d map_coordinates""",
        all_but_first="""affine_transform binary_fill_holes binary_hit_or_miss binary_propagation black_tophat
            center_of_mass distance_transform_edt find_objects fourier_ellipsoid fourier_gaussian fourier_shift
            fourier_uniform gaussian_filter gaussian_filter1d gaussian_gradient_magnitude gaussian_laplace
            generic_gradient_magnitude generic_laplace grey_closing grey_dilation grey_erosion grey_opening
            histogram label labeled_comprehension laplace maximum_filter maximum_filter1d mean median median_filter
            minimum_filter minimum_filter1d morphological_gradient morphological_laplace percentile_filter prewitt
            rank_filter rotate shift sobel spline_filter spline_filter1d standard_deviation sum sum_labels
            uniform_filter uniform_filter1d value_indices variance white_tophat zoom""",
        all="extrema generate_binary_structure iterate_structure maximum minimum",
        readers="maximum_position minimum_position",
    ),
    "cupyx.scipy.signal": Names(
        "scipy.signal",
        not_even_lists="convolve convolve2d correlate correlate2d freqs lfilter lfilter_zi zpk2sos",
        none="fftconvolve oaconvolve order_filter sepfir2d",
        all_but_first="""cspline1d cspline1d_eval decimate hilbert medfilt medfilt2d minimum_phase qspline1d
            qspline1d_eval resample_poly symiirorder2 unique_roots wiener""",
        all="""CZT StateSpace TransferFunction ZerosPolesGain ZoomFFT abcd_normalize argrelextrema argrelmax
            argrelmin bilinear bilinear_zpk bode buttap butter buttord cheb1ap cheb1ord cheb2ap cheb2ord cheby1
            cheby2 check_COLA check_NOLA chirp choose_conv_method coherence cont2discrete correlation_lags csd
            cspline2d czt czt_points dbode deconvolve detrend dfreqresp dimpulse dlsim dlti dstep ellip ellipap
            ellipord filtfilt find_peaks findfreqs firls firwin firwin2 freqresp freqs_zpk freqz freqz_sos freqz_zpk
            gammatone gauss_spline gausspulse get_window group_delay hilbert2 iircomb iirdesign iirfilter iirnotch
            iirpeak impulse invres invresz istft kaiser_atten kaiser_beta kaiserord lfiltic lombscargle lp2bp
            lp2bp_zpk lp2bs lp2bs_zpk lp2hp lp2hp_zpk lp2lp lp2lp_zpk lsim lti max_len_seq normalize
            peak_prominences peak_widths periodogram place_poles qspline2d resample residue residuez savgol_coeffs
            savgol_filter sawtooth sos2tf sos2zpk sosfilt sosfilt_zi sosfiltfilt sosfreqz spectrogram spline_filter
            square ss2tf ss2zpk step stft sweep_poly symiirorder1 tf2sos tf2ss tf2zpk unit_impulse upfirdn
            vectorstrength welch zoom_fft zpk2ss zpk2tf""",
        same="BadCoefficients",
    ),
    "cupyx.scipy.signal.windows": Names(
        "scipy.signal.windows",
        all="""barthann bartlett blackman blackmanharris bohman boxcar chebwin cosine exponential flattop gaussian
            general_cosine general_gaussian general_hamming get_window hamming hann kaiser kaiser_bessel_derived
            lanczos nuttall parzen taylor triang tukey""",
    ),
    "cupyx.scipy.sparse": Names(
        "scipy.sparse",
        none="""block_array bmat coo_array coo_matrix csc_array csc_matrix csr_array csr_matrix dia_array dia_matrix
            find hstack kron kronsum sparray spmatrix tril triu vstack""",
        all="block_diag diags diags_array eye eye_array identity rand random random_array spdiags",
        same="SparseEfficiencyWarning SparseWarning",
        own="objects:issparse,isspmatrix,isspmatrix_coo,isspmatrix_csc,isspmatrix_csr,isspmatrix_dia",
    ),
    "cupyx.scipy.sparse.csgraph": Names("scipy.sparse.csgraph", none="connected_components"),
    "cupyx.scipy.sparse.linalg": Names(
        "scipy.sparse.linalg",
        none="""LinearOperator SuperLU aslinearoperator bicgstab cg cgs eigsh factorized gmres lobpcg lsmr lsqr
            matrix_power minres norm spilu splu spsolve spsolve_triangular svds""",
    ),
    "cupyx.scipy.spatial": Names("scipy.spatial", all="Delaunay KDTree distance_matrix"),
    "cupyx.scipy.spatial.distance": Names("scipy.spatial.distance", all="cdist pdist"),
    "cupyx.scipy.special": Names(
        "scipy.special",
        none="""bdtr bdtrc bdtri beta betainc betaincinv betaln binom boxcox boxcox1p btdtr=betainc
            btdtri=betaincinv cbrt chdtr chdtrc chdtri cosdg cosm1 cotdg digamma ellipeinc ellipj ellipk ellipkinc
            ellipkm1 entr erf erfc erfcinv erfcx erfinv exp1 exp10 exp2 expi expit expm1 expn exprel fdtr fdtrc
            fdtri gamma gammainc gammaincc gammainccinv gammaincinv gammaln gammasgn gdtr gdtrc huber i0 i0e i1 i1e
            inv_boxcox inv_boxcox1p j0 j1 k0 k0e k1 k1e kl_div lambertw log1p log_expit log_ndtr log_softmax
            loggamma logit logsumexp lpmv multigammaln nbdtr nbdtrc nbdtri ndtr ndtri pdtr pdtrc pdtri poch
            polygamma pseudo_huber psi radian rel_entr rgamma round shichi sici sinc sindg softmax sph_harm_y
            spherical_yn tandg wright_bessel xlog1py xlogy y0 y1 yn zeta zetac""",
    ),
    "cupyx.scipy.stats": Names("scipy.stats", none="boxcox_llf entropy zmap zscore", all="trim_mean"),
}
