/* The operators of MLIR's core dialects, in LLVM 19 and in IREE 3.14. */
#include "passes/models/model.h"

/* Each is a dialect and then its operators. */
// NOLINTBEGIN(bugprone-suspicious-missing-comma)
static const char *const DIALECTS[] = {
    "affine apply delinearize_index dma_start dma_wait for if linearize_index load max min "
    "parallel prefetch simplify_bounded_affine_ops store vector_load vector_store yield",
    "arith addf addi addui_extended andi bitcast ceildivsi ceildivui cmpf cmpi constant convertf "
    "divf divsi divui extf extsi extui fastmath floordivsi flush_denormals fptosi fptoui "
    "index_cast index_castui maximumf maximumnumf maxnumf maxsi maxui minimumf minimumnumf "
    "minnumf minsi minui mulf muli mulsi_extended mului_extended negf ori overflow remf remsi "
    "remui scaling_extf scaling_truncf select shli shrsi shrui sitofp subf subi subui_extended "
    "truncf trunci uitofp xori",
    "async add_to_group allowed_to_block await await_all bulk.commit.group bulk.tensor. "
    "bulk.tensor.global.shared.cta bulk.tensor.shared.cluster.global bulk.wait_group call "
    "commit.group coro.begin coro.end coro.free coro.handle coro.id coro.save coro.state "
    "coro.suspend create_group execute func global group load mbarrier.arrive "
    "mbarrier.arrive.shared return runtime.add_ref runtime.add_to_group runtime.await "
    "runtime.await_and_resume runtime.create runtime.create_group runtime.drop_ref "
    "runtime.is_error runtime.load runtime.num_worker_threads runtime.resume "
    "runtime.set_available runtime.set_error runtime.store shared shared.global store token value "
    "wait.group yield",
    "bufferization access alloc_tensor buffer_layout buffer_loop_hoisting clone dealloc "
    "dealloc_tensor eliminate_empty_tensors empty_tensor_to_alloc_tensor manual_deallocation "
    "materialize_in_destination one_shot_bufferize to_buffer to_memref to_tensor writable",
    "builtin affine_map array bf16 call_site_loc complex dense_array dense_int_or_fp_elements "
    "dense_resource_elements dense_string_elements dictionary distinct f128 f16 f32 f64 f80 "
    "file_line_loc float function fused_loc index integer integer_set memref module name_loc none "
    "opaque opaque_loc sparse_elements strided_layout string symbol_ref tensor tf32 tuple type "
    "unit unknown_loc unranked_memref unranked_tensor unrealized_conversion_cast vector",
    "cf assert br cond_br switch",
    "complex abs add angle atan2 bitcast conj constant cos create div eq exp expm1 im log log1p "
    "mul neg neq number pow powi re rsqrt sign sin sqrt sub tan tanh",
    "func call call_indirect cast_and_call constant func func_to_llvm return varargs",
    "gpu address_space all_reduce all_reduce_op alloc allreduce. async_token ballot barrier "
    "binary block block_dim block_id cluster_block_id cluster_dim cluster_dim_blocks cluster_id "
    "container_mo container_module create_2to4_spmat create_bsr create_coo create_coo_aos "
    "create_csc create_csr create_dn_tensor dealloc destroy_dn_tensor destroy_sp_mat dim "
    "dynamic_shared_memory eliminate_barriers func global_id gpu_rewrite_patterns "
    "gpu_subgroup_reduce_to_nvvm gpu_to_nvvm gpu_wmma_to_nvvm grid_dim host_register "
    "host_unregister initialize_named_barrier kernel known_block_size known_grid_size lane_id "
    "launch launch_func loop_dim_map map_copy_to_threads map_forall_to_blocks "
    "map_nested_forall_to_threads mat_transpose_mode memcpy memory_space memset mma_element_wise "
    "mma_matrix module module_end num_subgroups object printf prune_2to4_spmat_flag return rotate "
    "sddmm sddmm_buffer_size select_object set_csr_pointers set_default_device shuffle shuffle. "
    "shuffle_mode sparse.dntensor_handle sparse.spgemmop_handle sparse.spmat_handle spgemm_copy "
    "spgemm_create_descr spgemm_destroy_descr spgemm_work_estimation_or_compute "
    "spgemm_work_estimation_or_compute_kind spmat_get_size spmm spmm_buffer_size spmv "
    "spmv_buffer_size subgroup_broadcast subgroup_id subgroup_mma_compute "
    "subgroup_mma_constant_matrix subgroup_mma_elementwise subgroup_mma_extract_thread_local "
    "subgroup_mma_insert_thread_local subgroup_mma_load_matrix subgroup_mma_store_matrix "
    "subgroup_reduce subgroup_size terminator test_promote_workgroup thread thread_id "
    "unroll_vectors_subgroup_mma wait warp warp_execute_on_lane_0 warpgroup yield",
    "index add and bool.constant casts castu ceildivs ceildivu cmp cmp_predicate constant divs "
    "divu floordivs maxs maxu mins minu mul or rems remu shl shrs shru sizeof sub xor",
    "linalg abs add batch_matmul batch_matmul_transpose_a batch_matmul_transpose_b batch_matvec "
    "batch_mmt4d batch_reduce_matmul batch_vecmat binary_fn broadcast ceil contract conv_1d "
    "conv_1d_ncw_fcw conv_1d_nwc_wcf conv_2d conv_2d_nchw_fchw conv_2d_nchw_fchw_q "
    "conv_2d_ngchw_fgchw conv_2d_ngchw_gfchw conv_2d_ngchw_gfchw_q conv_2d_nhwc_fhwc "
    "conv_2d_nhwc_fhwc_q conv_2d_nhwc_hwcf conv_2d_nhwc_hwcf_q conv_2d_nhwgc_gfhwc "
    "conv_2d_nhwgc_gfhwc_q conv_3d conv_3d_ncdhw_fcdhw conv_3d_ndhwc_dhwcf conv_3d_ndhwc_dhwcf_q "
    "copy depthwise_conv_1d_ncw_cw depthwise_conv_1d_nwc_wc depthwise_conv_1d_nwc_wcm "
    "depthwise_conv_2d_nchw_chw depthwise_conv_2d_nhwc_hwc depthwise_conv_2d_nhwc_hwc_q "
    "depthwise_conv_2d_nhwc_hwcm depthwise_conv_2d_nhwc_hwcm_q depthwise_conv_3d_ncdhw_cdhw "
    "depthwise_conv_3d_ndhwc_dhwc depthwise_conv_3d_ndhwc_dhwcm div div_unsigned dot elementwise "
    "elemwise_binary elemwise_unary erase_unnecessary_inputs erf exp fill fill_rng_2d floor "
    "fold_unit_extent_dims_via_reshapes fold_unit_extent_dims_via_slices generic index "
    "iterator_type log map matmul matmul_transpose_a matmul_transpose_b matvec max "
    "memoized_indexing_maps min mmt4d mul negf pack pooling_nchw_max pooling_nchw_sum "
    "pooling_ncw_max pooling_ncw_sum pooling_ndhwc_max pooling_ndhwc_min pooling_ndhwc_sum "
    "pooling_nhwc_max pooling_nhwc_max_unsigned pooling_nhwc_min pooling_nhwc_min_unsigned "
    "pooling_nhwc_sum pooling_nwc_max pooling_nwc_max_unsigned pooling_nwc_min "
    "pooling_nwc_min_unsigned pooling_nwc_sum powf quantized_batch_matmul quantized_matmul "
    "reciprocal reduce round rsqrt scaled_contract select softmax sqrt square sub tanh ternary_fn "
    "tiling_canonicalization transpose transpose. type_fn unary_fn unpack vecmat "
    "winograd_filter_transform winograd_input_transform winograd_output_transform yield",
    "math absf absi acos acosh asin asinh atan atan2 atanh cbrt ceil clampf copysign cos cosh "
    "ctlz ctpop cttz erf erfc exp exp2 expm1 floor fma fma. fpowi ipowi isfinite isinf isnan "
    "isnormal log log10 log1p log2 powf round roundeven rsqrt sin sincos sinh sqrt tan tanh trunc",
    "memref alloc alloc_to_alloca alloca alloca_scope alloca_scope.return alloca_to_global "
    "assume_alignment atomic_rmw atomic_yield cast collapse_shape copy dealloc dim "
    "distinct_objects dma_start dma_wait erase_dead_alloc_and_stores expand_ops expand_shape "
    "expand_strided_metadata extract_address_computations extract_aligned_pointer_as_index "
    "extract_strided_metadata fold_memref_alias_ops generic_atomic_rmw get_global global load "
    "make_loop_independent memory_space_cast memref_to_llvm_type_converter multibuffer prefetch "
    "rank realloc reinterpret_cast reshape resolve_ranked_shaped_type_result_dims store subview "
    "transpose view",
    "scf 3 condition execute_region for for_loop_canonicalization forall forall.in_parallel if "
    "index_switch parallel reduce reduce.return scf_to_control_flow structural_conversions "
    "take_assumed_branch while yield",
    "tensor bitcast cast cast_shape_dynamic_dims collapse_shape concat decompose_concat dim "
    "drop_redundant_insert_slice_rank_expansion empty expand_shape extract extract_slice "
    "extract_stotal_num_threaded_bit_alignmentdesired_bit_aligypes fold_into_pack_and_unpack "
    "fold_tensor_empty fold_tensor_subset_ops fold_tensor_subset_ops_into_vector_transfers "
    "from_elements gather generate insert insert_slice make_loop_independent "
    "merge_consecutive_insert_extract_slice pack pad parallel_insert_slice rank "
    "reassociative_reshape_folding reshape rewrite_as_constant scatter splat unpack yield",
    "tosa abs add add_shape apply_scale argmax argmin arithmetic_right_shift assert_equal_shape "
    "avg_pool2d avg_pool2d_adaptive bitwise_and bitwise_not bitwise_or bitwise_xor cast "
    "cast_from_block_scaled cast_to_block_scaled ceil clamp clz concat concat_shape cond_if const "
    "const_shape conv2d conv2d_block_scaled conv3d conv_quant cos custom depthwise_conv2d dim "
    "div_ceil_shape div_floor_shape equal erf exp exp2_shape fft2d floor fully_connected gather "
    "greater greater_equal identity int_div intdiv log log2_ceil_shape log2_floor_shape "
    "logical_and logical_left_shift logical_not logical_or logical_right_shift logical_xor matmul "
    "matmul_quant matmul_t matmul_t_block_scaled max_pool2d max_pool2d_adaptive max_shape maximum "
    "min_shape minimum mod_shape mul mul_shape negate pad pad_quant pow reciprocal reduce_all "
    "reduce_any reduce_max reduce_min reduce_prod reduce_product reduce_sum rescale reshape "
    "reshape_block_scaled resize reverse rfft2d row_gather row_gather_block_scaled rsqrt scatter "
    "select sigmoid sin slice slice_shape sub sub_shape table tanh tile transpose "
    "transpose_conv2d unary_quant variable variable.read variable.write variable_read "
    "variable_write while_loop yield",
    "vector bitcast broadcast cast_away_vector_leading_one_dim compressstore constant_mask "
    "contract create_mask deinterleave deinterleave2 elementwise_to_vector expandload extract "
    "extract_strided_slice extractelement flat_transpose fma fold_arith_extension from_elements "
    "gather insert insert_strided_slice insertelement interleave interleave2 "
    "interleave_to_shuffle iterator_type kind load lower_bitcast lower_broadcast "
    "lower_contraction lower_create_mask lower_gather lower_interleave lower_masked_transfers "
    "lower_masks lower_multi_reduction lower_outerproduct lower_scan lower_shape_cast "
    "lower_transfer lower_transpose mask maskedload maskedstore materialize_masks matrix_multiply "
    "multi_reduction outerproduct print punctuation rank_reducing_subview_patterns reduce.add "
    "reduce.and reduce.fadd reduce.fmax reduce.fmaximum reduce.fmin reduce.fminimum reduce.fmul "
    "reduce.mul reduce.or reduce.smax reduce.smin reduce.umax reduce.umin reduce.xor reduction "
    "reduction_to_contract reshape rewrite_narrow_types scalable.extract scalable.insert scan "
    "scatter shape_cast shuffle splat split_transfer_full_partial step store to_elements transfer "
    "transfer_permutation_patterns transfer_read transfer_to_scf transfer_write transpose "
    "type_cast vector_to_llvm vscale warp_execute_on_lane_0 yield",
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
