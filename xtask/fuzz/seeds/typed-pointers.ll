; ModuleID = 'k.cl'
source_filename = "k.cl"
target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024"
target triple = "spir64"

%struct.Pair = type { i32, <4 x float> }

@weights = dso_local local_unnamed_addr addrspace(2) constant [3 x i32] [i32 1, i32 2, i32 4], align 4
@mix.total = internal unnamed_addr addrspace(3) global i32 undef, align 4

; Function Attrs: convergent norecurse nounwind
define dso_local spir_kernel void @mix(%struct.Pair addrspace(1)* noundef %0, i32 addrspace(1)* noundef %1, float addrspace(3)* nocapture noundef %2, i16 addrspace(2)* nocapture noundef readonly %3, i32 noundef %4) local_unnamed_addr #0 !kernel_arg_addr_space !3 !kernel_arg_access_qual !4 !kernel_arg_type !5 !kernel_arg_base_type !5 !kernel_arg_type_qual !6 {
  %6 = tail call spir_func i64 @_Z13get_global_idj(i32 noundef 0) #4
  %7 = trunc i64 %6 to i32
  %8 = icmp slt i32 %7, %4
  br i1 %8, label %30, label %9

9:                                                ; preds = %56, %5
  %10 = phi <4 x float> [ zeroinitializer, %5 ], [ %57, %56 ]
  %11 = extractelement <4 x float> %10, i64 0
  %12 = tail call spir_func i64 @_Z12get_local_idj(i32 noundef 0) #4
  %13 = getelementptr inbounds float, float addrspace(3)* %2, i64 %12
  store float %11, float addrspace(3)* %13, align 4, !tbaa !7
  store i32 %4, i32 addrspace(3)* @mix.total, align 4, !tbaa !11
  tail call spir_func void @_Z7barrierj(i32 noundef 1) #5
  %14 = load i32, i32 addrspace(3)* @mix.total, align 4, !tbaa !11
  %15 = sext i32 %14 to i64
  %16 = getelementptr inbounds float, float addrspace(3)* %2, i64 %15
  %17 = load float, float addrspace(3)* %16, align 4, !tbaa !7
  %18 = insertelement <4 x float> poison, float %17, i64 0
  %19 = shufflevector <4 x float> %18, <4 x float> poison, <4 x i32> zeroinitializer
  %20 = fmul <4 x float> %10, %19
  %21 = sext i32 %7 to i64
  %22 = getelementptr inbounds %struct.Pair, %struct.Pair addrspace(1)* %0, i64 %21, i32 1, i64 0
  tail call spir_func void @_Z7vstore4Dv4_fmPU3AS1f(<4 x float> noundef %20, i64 noundef 0, float addrspace(1)* noundef %22) #5
  %23 = add nsw i32 %7, 1
  %24 = sext i32 %23 to i64
  %25 = getelementptr inbounds %struct.Pair, %struct.Pair addrspace(1)* %0, i64 %24
  %26 = sext i32 %4 to i64
  %27 = getelementptr inbounds %struct.Pair, %struct.Pair addrspace(1)* %0, i64 %26
  %28 = bitcast %struct.Pair addrspace(1)* %25 to i8 addrspace(1)*
  %29 = bitcast %struct.Pair addrspace(1)* %27 to i8 addrspace(1)*
  tail call void @llvm.memcpy.p1i8.p1i8.i64(i8 addrspace(1)* noundef align 16 dereferenceable(32) %28, i8 addrspace(1)* noundef align 16 dereferenceable(32) %29, i64 32, i1 false), !tbaa.struct !13
  ret void

30:                                               ; preds = %5, %56
  %31 = phi i32 [ %58, %56 ], [ %7, %5 ]
  %32 = phi <4 x float> [ %57, %56 ], [ zeroinitializer, %5 ]
  %33 = sext i32 %31 to i64
  %34 = getelementptr inbounds %struct.Pair, %struct.Pair addrspace(1)* %0, i64 %33, i32 0
  %35 = load i32, i32 addrspace(1)* %34, align 16, !tbaa !15
  switch i32 %35, label %51 [
    i32 1, label %36
    i32 7, label %41
  ]

36:                                               ; preds = %30
  %37 = getelementptr inbounds %struct.Pair, %struct.Pair addrspace(1)* %0, i64 %33, i32 1
  %38 = load <4 x float>, <4 x float> addrspace(1)* %37, align 16
  %39 = shufflevector <4 x float> %38, <4 x float> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %40 = fadd <4 x float> %32, %39
  br label %56

41:                                               ; preds = %30
  %42 = extractelement <4 x float> %32, i64 1
  %43 = tail call spir_func float @_Z4sqrtf(float noundef %42) #4
  %44 = srem i32 %31, 3
  %45 = sext i32 %44 to i64
  %46 = getelementptr inbounds [3 x i32], [3 x i32] addrspace(2)* @weights, i64 0, i64 %45
  %47 = load i32, i32 addrspace(2)* %46, align 4, !tbaa !11
  %48 = sitofp i32 %47 to float
  %49 = fadd float %43, %48
  %50 = insertelement <4 x float> %32, float %49, i64 0
  br label %56

51:                                               ; preds = %30
  %52 = getelementptr inbounds i16, i16 addrspace(2)* %3, i64 %33
  %53 = load i16, i16 addrspace(2)* %52, align 2, !tbaa !17
  %54 = sext i16 %53 to i32
  %55 = tail call spir_func i32 @_Z10atomic_addPU3AS1Vii(i32 addrspace(1)* noundef %1, i32 noundef %54) #5
  br label %56

56:                                               ; preds = %36, %41, %51
  %57 = phi <4 x float> [ %32, %51 ], [ %50, %41 ], [ %40, %36 ]
  %58 = add nsw i32 %31, 3
  %59 = icmp slt i32 %58, %4
  br i1 %59, label %30, label %9
}

; Function Attrs: convergent mustprogress nofree nounwind readnone willreturn
declare dso_local spir_func i64 @_Z13get_global_idj(i32 noundef) local_unnamed_addr #1

; Function Attrs: convergent mustprogress nofree nounwind readnone willreturn
declare dso_local spir_func float @_Z4sqrtf(float noundef) local_unnamed_addr #1

; Function Attrs: convergent
declare dso_local spir_func i32 @_Z10atomic_addPU3AS1Vii(i32 addrspace(1)* noundef, i32 noundef) local_unnamed_addr #2

; Function Attrs: convergent mustprogress nofree nounwind readnone willreturn
declare dso_local spir_func i64 @_Z12get_local_idj(i32 noundef) local_unnamed_addr #1

; Function Attrs: convergent
declare dso_local spir_func void @_Z7barrierj(i32 noundef) local_unnamed_addr #2

; Function Attrs: convergent
declare dso_local spir_func void @_Z7vstore4Dv4_fmPU3AS1f(<4 x float> noundef, i64 noundef, float addrspace(1)* noundef) local_unnamed_addr #2

; Function Attrs: argmemonly mustprogress nofree nounwind willreturn
declare void @llvm.memcpy.p1i8.p1i8.i64(i8 addrspace(1)* noalias nocapture writeonly, i8 addrspace(1)* noalias nocapture readonly, i64, i1 immarg) #3

attributes #0 = { convergent norecurse nounwind "frame-pointer"="all" "min-legal-vector-width"="128" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "uniform-work-group-size"="true" }
attributes #1 = { convergent mustprogress nofree nounwind readnone willreturn "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" }
attributes #2 = { convergent "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" }
attributes #3 = { argmemonly mustprogress nofree nounwind willreturn }
attributes #4 = { convergent nounwind readnone willreturn }
attributes #5 = { convergent nounwind }

!llvm.module.flags = !{!0, !1}
!opencl.ocl.version = !{!2}
!opencl.spir.version = !{!2}

!0 = !{i32 1, !"wchar_size", i32 4}
!1 = !{i32 7, !"frame-pointer", i32 2}
!2 = !{i32 1, i32 2}
!3 = !{i32 1, i32 1, i32 3, i32 2, i32 0}
!4 = !{!"none", !"none", !"none", !"none", !"none"}
!5 = !{!"Pair*", !"int*", !"float*", !"short*", !"int"}
!6 = !{!"", !"volatile", !"", !"const", !""}
!7 = !{!8, !8, i64 0}
!8 = !{!"float", !9, i64 0}
!9 = !{!"omnipotent char", !10, i64 0}
!10 = !{!"Simple C/C++ TBAA"}
!11 = !{!12, !12, i64 0}
!12 = !{!"int", !9, i64 0}
!13 = !{i64 0, i64 4, !11, i64 16, i64 16, !14}
!14 = !{!9, !9, i64 0}
!15 = !{!16, !12, i64 0}
!16 = !{!"", !12, i64 0, !9, i64 16}
!17 = !{!18, !18, i64 0}
!18 = !{!"short", !9, i64 0}
