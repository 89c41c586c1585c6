/* The operators of MLIR's core dialects, in LLVM 19 and 22 and in IREE 3.14. */
#include "passes/models/model.h"

/* Each is a dialect and then its operators. */
// NOLINTBEGIN(bugprone-suspicious-missing-comma)
static const char *const DIALECTS[] = {
    "affine apply delinearize_index dma_start dma_wait for if linearize_index load max min "
    "parallel prefetch store vector_load vector_store yield",
    "arith addf addi addui_extended andi bitcast ceildivsi ceildivui cmpf cmpi constant convertf "
    "divf divsi divui extf extsi extui floordivsi flush_denormals fptosi fptoui index_cast "
    "index_castui maximumf maximumnumf maxnumf maxsi maxui minimumf minimumnumf minnumf minsi "
    "minui mulf muli mulsi_extended mului_extended negf ori remf remsi remui scaling_extf "
    "scaling_truncf select shli shrsi shrui sitofp subf subi subui_extended truncf trunci uitofp "
    "xori",
    "async add_to_group await await_all call coro.begin coro.end coro.free coro.id coro.save "
    "coro.suspend create_group execute func return runtime.add_ref runtime.add_to_group "
    "runtime.await runtime.await_and_resume runtime.create runtime.create_group runtime.drop_ref "
    "runtime.is_error runtime.load runtime.num_worker_threads runtime.resume "
    "runtime.set_available runtime.set_error runtime.store yield",
    "bufferization alloc_tensor clone dealloc dealloc_tensor materialize_in_destination to_buffer "
    "to_memref to_tensor",
    "builtin module unrealized_conversion_cast",
    "cf assert br cond_br switch",
    "complex abs add angle atan2 bitcast conj constant cos create div eq exp expm1 im log log1p "
    "mul neg neq pow powi re rsqrt sign sin sqrt sub tan tanh",
    "func call call_indirect constant func return",
    "gpu all_reduce alloc ballot barrier binary block_dim block_id cluster_block_id cluster_dim "
    "cluster_dim_blocks cluster_id create_2to4_spmat create_bsr create_coo create_coo_aos "
    "create_csc create_csr create_dn_tensor dealloc destroy_dn_tensor destroy_sp_mat "
    "dynamic_shared_memory func global_id grid_dim host_register host_unregister "
    "initialize_named_barrier lane_id launch launch_func memcpy memset module module_end "
    "num_subgroups printf return rotate sddmm sddmm_buffer_size set_csr_pointers "
    "set_default_device shuffle spgemm_copy spgemm_create_descr spgemm_destroy_descr "
    "spgemm_work_estimation_or_compute spmat_get_size spmm spmm_buffer_size spmv spmv_buffer_size "
    "subgroup_broadcast subgroup_id subgroup_mma_compute subgroup_mma_constant_matrix "
    "subgroup_mma_elementwise subgroup_mma_extract_thread_local subgroup_mma_insert_thread_local "
    "subgroup_mma_load_matrix subgroup_mma_store_matrix subgroup_reduce subgroup_size terminator "
    "thread_id wait warp_execute_on_lane_0 yield",
    "index add and bool.constant casts castu ceildivs ceildivu cmp constant divs divu floordivs "
    "maxs maxu mins minu mul or rems remu shl shrs shru sizeof sub xor",
    "linalg abs add batch_matmul batch_matmul_transpose_a batch_matmul_transpose_b batch_matvec "
    "batch_mmt4d batch_reduce_matmul batch_vecmat broadcast ceil contract conv_1d conv_1d_ncw_fcw "
    "conv_1d_nwc_wcf conv_2d conv_2d_nchw_fchw conv_2d_nchw_fchw_q conv_2d_ngchw_fgchw "
    "conv_2d_ngchw_gfchw conv_2d_ngchw_gfchw_q conv_2d_nhwc_fhwc conv_2d_nhwc_fhwc_q "
    "conv_2d_nhwc_hwcf conv_2d_nhwc_hwcf_q conv_2d_nhwgc_gfhwc conv_2d_nhwgc_gfhwc_q conv_3d "
    "conv_3d_ncdhw_fcdhw conv_3d_ndhwc_dhwcf conv_3d_ndhwc_dhwcf_q copy depthwise_conv_1d_ncw_cw "
    "depthwise_conv_1d_nwc_wc depthwise_conv_1d_nwc_wcm depthwise_conv_2d_nchw_chw "
    "depthwise_conv_2d_nhwc_hwc depthwise_conv_2d_nhwc_hwc_q depthwise_conv_2d_nhwc_hwcm "
    "depthwise_conv_2d_nhwc_hwcm_q depthwise_conv_3d_ncdhw_cdhw depthwise_conv_3d_ndhwc_dhwc "
    "depthwise_conv_3d_ndhwc_dhwcm div div_unsigned dot elementwise elemwise_binary "
    "elemwise_unary erf exp fill fill_rng_2d floor generic index log map matmul "
    "matmul_transpose_a matmul_transpose_b matvec max min mmt4d mul negf pack pooling_nchw_max "
    "pooling_nchw_sum pooling_ncw_max pooling_ncw_sum pooling_ndhwc_max pooling_ndhwc_min "
    "pooling_ndhwc_sum pooling_nhwc_max pooling_nhwc_max_unsigned pooling_nhwc_min "
    "pooling_nhwc_min_unsigned pooling_nhwc_sum pooling_nwc_max pooling_nwc_max_unsigned "
    "pooling_nwc_min pooling_nwc_min_unsigned pooling_nwc_sum powf quantized_batch_matmul "
    "quantized_matmul reciprocal reduce round rsqrt scaled_contract select softmax sqrt square "
    "sub tanh transpose unpack vecmat winograd_filter_transform winograd_input_transform "
    "winograd_output_transform yield",
    "math absf absi acos acosh asin asinh atan atan2 atanh cbrt ceil clampf copysign cos cosh "
    "ctlz ctpop cttz erf erfc exp exp2 expm1 floor fma fpowi ipowi isfinite isinf isnan isnormal "
    "log log10 log1p log2 powf round roundeven rsqrt sin sincos sinh sqrt tan tanh trunc",
    "memref alloc alloca alloca_scope alloca_scope.return assume_alignment atomic_rmw "
    "atomic_yield cast collapse_shape copy dealloc dim distinct_objects dma_start dma_wait "
    "expand_shape extract_aligned_pointer_as_index extract_strided_metadata generic_atomic_rmw "
    "get_global global load memory_space_cast prefetch rank realloc reinterpret_cast reshape "
    "store subview transpose view",
    "scf condition execute_region for forall forall.in_parallel if index_switch parallel reduce "
    "reduce.return while yield",
    "tensor bitcast cast collapse_shape concat dim empty expand_shape extract extract_slice "
    "from_elements gather generate insert insert_slice pack pad parallel_insert_slice rank "
    "reshape scatter splat unpack yield",
    "tosa abs add add_shape apply_scale argmax argmin arithmetic_right_shift assert_equal_shape "
    "avg_pool2d avg_pool2d_adaptive bitwise_and bitwise_not bitwise_or bitwise_xor cast "
    "cast_from_block_scaled cast_to_block_scaled ceil clamp clz concat concat_shape cond_if const "
    "const_shape conv2d conv2d_block_scaled conv3d cos custom depthwise_conv2d dim div_ceil_shape "
    "div_floor_shape equal erf exp exp2_shape fft2d floor fully_connected gather greater "
    "greater_equal identity int_div intdiv log log2_ceil_shape log2_floor_shape logical_and "
    "logical_left_shift logical_not logical_or logical_right_shift logical_xor matmul matmul_t "
    "matmul_t_block_scaled max_pool2d max_pool2d_adaptive max_shape maximum min_shape minimum "
    "mod_shape mul mul_shape negate pad pow reciprocal reduce_all reduce_any reduce_max "
    "reduce_min reduce_prod reduce_product reduce_sum rescale reshape reshape_block_scaled resize "
    "reverse rfft2d row_gather row_gather_block_scaled rsqrt scatter select sigmoid sin slice "
    "slice_shape sub sub_shape table tanh tile transpose transpose_conv2d variable variable.read "
    "variable.write variable_read variable_write while_loop yield",
    "vector bitcast broadcast compressstore constant_mask contract create_mask deinterleave "
    "expandload extract extract_strided_slice extractelement flat_transpose fma from_elements "
    "gather insert insert_strided_slice insertelement interleave load mask maskedload maskedstore "
    "matrix_multiply multi_reduction outerproduct print reduction reshape scalable.extract "
    "scalable.insert scan scatter shape_cast shuffle splat step store to_elements transfer_read "
    "transfer_write transpose type_cast vscale warp_execute_on_lane_0 yield",
};
// NOLINTEND(bugprone-suspicious-missing-comma)

GStrv mlir_core_operators(void)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (guint i = 0; i < G_N_ELEMENTS(DIALECTS); i++) {
        g_auto(GStrv) words = g_strsplit(DIALECTS[i], " ", 0);
        for (char **word = words + 1; *word; word++) {
            g_autofree char *name = g_strjoin(".", words[0], *word, NULL);
            g_strv_builder_add(names, name);
        }
    }
    return g_strv_builder_end(names);
}
