; ModuleID = 'k.cl'
source_filename = "k.cl"
target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spir64"

%struct.Pair = type { i32, <4 x float> }

@weights = dso_local local_unnamed_addr addrspace(2) constant [3 x i32] [i32 1, i32 2, i32 4], align 4
@mix.total = internal unnamed_addr addrspace(3) global i32 undef, align 4

; Function Attrs: convergent norecurse nounwind
define dso_local spir_kernel void @mix(ptr addrspace(1) noundef align 16 %0, ptr addrspace(1) noundef align 4 %1, ptr addrspace(3) nocapture noundef align 4 %2, ptr addrspace(2) nocapture noundef readonly align 2 %3, i32 noundef %4) local_unnamed_addr #0 !dbg !7 !kernel_arg_addr_space !10 !kernel_arg_access_qual !11 !kernel_arg_type !12 !kernel_arg_base_type !12 !kernel_arg_type_qual !13 {
  %6 = tail call spir_func i64 @_Z13get_global_idj(i32 noundef 0) #4, !dbg !14
  %7 = trunc i64 %6 to i32, !dbg !14
  %8 = icmp slt i32 %7, %4, !dbg !15
  br i1 %8, label %27, label %9, !dbg !16

9:                                                ; preds = %53, %5
  %10 = phi <4 x float> [ zeroinitializer, %5 ], [ %54, %53 ], !dbg !17
  %11 = extractelement <4 x float> %10, i64 0, !dbg !18
  %12 = tail call spir_func i64 @_Z12get_local_idj(i32 noundef 0) #4, !dbg !19
  %13 = getelementptr inbounds float, ptr addrspace(3) %2, i64 %12, !dbg !20
  store float %11, ptr addrspace(3) %13, align 4, !dbg !21, !tbaa !22
  store i32 %4, ptr addrspace(3) @mix.total, align 4, !dbg !26, !tbaa !27
  tail call spir_func void @_Z7barrierj(i32 noundef 1) #5, !dbg !29
  %14 = load i32, ptr addrspace(3) @mix.total, align 4, !dbg !30, !tbaa !27
  %15 = sext i32 %14 to i64, !dbg !31
  %16 = getelementptr inbounds float, ptr addrspace(3) %2, i64 %15, !dbg !31
  %17 = load float, ptr addrspace(3) %16, align 4, !dbg !31, !tbaa !22
  %18 = insertelement <4 x float> poison, float %17, i64 0, !dbg !31
  %19 = shufflevector <4 x float> %18, <4 x float> poison, <4 x i32> zeroinitializer, !dbg !31
  %20 = fmul <4 x float> %10, %19, !dbg !32
  %21 = sext i32 %7 to i64, !dbg !33
  %22 = getelementptr inbounds %struct.Pair, ptr addrspace(1) %0, i64 %21, i32 1, !dbg !34
  tail call spir_func void @_Z7vstore4Dv4_fmPU3AS1f(<4 x float> noundef %20, i64 noundef 0, ptr addrspace(1) noundef %22) #5, !dbg !35
  %23 = getelementptr %struct.Pair, ptr addrspace(1) %0, i64 %21, !dbg !36
  %24 = getelementptr i8, ptr addrspace(1) %23, i64 32, !dbg !36
  %25 = sext i32 %4 to i64, !dbg !37
  %26 = getelementptr inbounds %struct.Pair, ptr addrspace(1) %0, i64 %25, !dbg !37
  tail call void @llvm.memcpy.p1.p1.i64(ptr addrspace(1) noundef align 16 dereferenceable(32) %24, ptr addrspace(1) noundef align 16 dereferenceable(32) %26, i64 32, i1 false), !dbg !37, !tbaa.struct !38
  ret void, !dbg !40

27:                                               ; preds = %5, %53
  %28 = phi i32 [ %55, %53 ], [ %7, %5 ]
  %29 = phi <4 x float> [ %54, %53 ], [ zeroinitializer, %5 ]
  %30 = sext i32 %28 to i64, !dbg !41
  %31 = getelementptr inbounds %struct.Pair, ptr addrspace(1) %0, i64 %30, !dbg !41
  %32 = load i32, ptr addrspace(1) %31, align 16, !dbg !42, !tbaa !43
  switch i32 %32, label %48 [
    i32 1, label %33
    i32 7, label %38
  ], !dbg !45

33:                                               ; preds = %27
  %34 = getelementptr inbounds i8, ptr addrspace(1) %31, i64 16, !dbg !46
  %35 = load <4 x float>, ptr addrspace(1) %34, align 16, !dbg !47
  %36 = shufflevector <4 x float> %35, <4 x float> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>, !dbg !47
  %37 = fadd <4 x float> %29, %36, !dbg !48
  br label %53, !dbg !49

38:                                               ; preds = %27
  %39 = extractelement <4 x float> %29, i64 1, !dbg !50
  %40 = tail call spir_func float @_Z4sqrtf(float noundef %39) #4, !dbg !51, !fpmath !52
  %41 = srem i32 %28, 3, !dbg !53
  %42 = sext i32 %41 to i64, !dbg !54
  %43 = getelementptr inbounds [3 x i32], ptr addrspace(2) @weights, i64 0, i64 %42, !dbg !54
  %44 = load i32, ptr addrspace(2) %43, align 4, !dbg !54, !tbaa !27
  %45 = sitofp i32 %44 to float, !dbg !54
  %46 = fadd float %40, %45, !dbg !55
  %47 = insertelement <4 x float> %29, float %46, i64 0, !dbg !56
  br label %53, !dbg !57

48:                                               ; preds = %27
  %49 = getelementptr inbounds i16, ptr addrspace(2) %3, i64 %30, !dbg !58
  %50 = load i16, ptr addrspace(2) %49, align 2, !dbg !58, !tbaa !59
  %51 = sext i16 %50 to i32, !dbg !58
  %52 = tail call spir_func i32 @_Z10atomic_addPU3AS1Vii(ptr addrspace(1) noundef %1, i32 noundef %51) #5, !dbg !61
  br label %53, !dbg !62

53:                                               ; preds = %33, %38, %48
  %54 = phi <4 x float> [ %29, %48 ], [ %47, %38 ], [ %37, %33 ], !dbg !63
  %55 = add nsw i32 %28, 3, !dbg !64
  %56 = icmp slt i32 %55, %4, !dbg !15
  br i1 %56, label %27, label %9, !dbg !16, !llvm.loop !65
}

; Function Attrs: convergent mustprogress nofree nounwind willreturn memory(none)
declare !dbg !67 dso_local spir_func i64 @_Z13get_global_idj(i32 noundef) local_unnamed_addr #1

; Function Attrs: convergent mustprogress nofree nounwind willreturn memory(none)
declare !dbg !68 dso_local spir_func float @_Z4sqrtf(float noundef) local_unnamed_addr #1

; Function Attrs: convergent nounwind
declare !dbg !69 dso_local spir_func i32 @_Z10atomic_addPU3AS1Vii(ptr addrspace(1) noundef, i32 noundef) local_unnamed_addr #2

; Function Attrs: convergent mustprogress nofree nounwind willreturn memory(none)
declare !dbg !70 dso_local spir_func i64 @_Z12get_local_idj(i32 noundef) local_unnamed_addr #1

; Function Attrs: convergent nounwind
declare !dbg !71 dso_local spir_func void @_Z7barrierj(i32 noundef) local_unnamed_addr #2

; Function Attrs: convergent nounwind
declare !dbg !72 dso_local spir_func void @_Z7vstore4Dv4_fmPU3AS1f(<4 x float> noundef, i64 noundef, ptr addrspace(1) noundef) local_unnamed_addr #2

; Function Attrs: mustprogress nocallback nofree nounwind willreturn memory(argmem: readwrite)
declare void @llvm.memcpy.p1.p1.i64(ptr addrspace(1) noalias nocapture writeonly, ptr addrspace(1) noalias nocapture readonly, i64, i1 immarg) #3

attributes #0 = { convergent norecurse nounwind "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "uniform-work-group-size"="true" }
attributes #1 = { convergent mustprogress nofree nounwind willreturn memory(none) "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" }
attributes #2 = { convergent nounwind "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" }
attributes #3 = { mustprogress nocallback nofree nounwind willreturn memory(argmem: readwrite) }
attributes #4 = { convergent nounwind willreturn memory(none) }
attributes #5 = { convergent nounwind }

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2, !3, !4, !5}
!opencl.ocl.version = !{!6}
!opencl.spir.version = !{!6}

!0 = distinct !DICompileUnit(language: DW_LANG_OpenCL, file: !1, isOptimized: true, runtimeVersion: 0, emissionKind: LineTablesOnly, splitDebugInlining: false, nameTableKind: None)
!1 = !DIFile(filename: "k.cl", directory: ".", checksumkind: CSK_MD5, checksum: "ff87b9260bb7ac0073da39c47c3afd0c")
!2 = !{i32 7, !"Dwarf Version", i32 5}
!3 = !{i32 2, !"Debug Info Version", i32 3}
!4 = !{i32 1, !"wchar_size", i32 4}
!5 = !{i32 7, !"frame-pointer", i32 2}
!6 = !{i32 1, i32 2}
!7 = distinct !DISubprogram(name: "mix", scope: !1, file: !1, line: 3, type: !8, scopeLine: 3, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0)
!8 = !DISubroutineType(types: !9)
!9 = !{}
!10 = !{i32 1, i32 1, i32 3, i32 2, i32 0}
!11 = !{!"none", !"none", !"none", !"none", !"none"}
!12 = !{!"Pair*", !"int*", !"float*", !"short*", !"int"}
!13 = !{!"", !"volatile", !"", !"const", !""}
!14 = !DILocation(line: 4, column: 12, scope: !7)
!15 = !DILocation(line: 7, column: 22, scope: !7)
!16 = !DILocation(line: 7, column: 3, scope: !7)
!17 = !DILocation(line: 6, column: 10, scope: !7)
!18 = !DILocation(line: 14, column: 27, scope: !7)
!19 = !DILocation(line: 14, column: 8, scope: !7)
!20 = !DILocation(line: 14, column: 3, scope: !7)
!21 = !DILocation(line: 14, column: 25, scope: !7)
!22 = !{!23, !23, i64 0}
!23 = !{!"float", !24, i64 0}
!24 = !{!"omnipotent char", !25, i64 0}
!25 = !{!"Simple C/C++ TBAA"}
!26 = !DILocation(line: 15, column: 9, scope: !7)
!27 = !{!28, !28, i64 0}
!28 = !{!"int", !24, i64 0}
!29 = !DILocation(line: 16, column: 3, scope: !7)
!30 = !DILocation(line: 17, column: 22, scope: !7)
!31 = !DILocation(line: 17, column: 17, scope: !7)
!32 = !DILocation(line: 17, column: 15, scope: !7)
!33 = !DILocation(line: 17, column: 50, scope: !7)
!34 = !DILocation(line: 17, column: 60, scope: !7)
!35 = !DILocation(line: 17, column: 3, scope: !7)
!36 = !DILocation(line: 18, column: 3, scope: !7)
!37 = !DILocation(line: 18, column: 19, scope: !7)
!38 = !{i64 0, i64 4, !27, i64 16, i64 16, !39}
!39 = !{!24, !24, i64 0}
!40 = !DILocation(line: 19, column: 1, scope: !7)
!41 = !DILocation(line: 8, column: 13, scope: !7)
!42 = !DILocation(line: 8, column: 22, scope: !7)
!43 = !{!44, !28, i64 0}
!44 = !{!"", !28, i64 0, !24, i64 16}
!45 = !DILocation(line: 8, column: 5, scope: !7)
!46 = !DILocation(line: 9, column: 31, scope: !7)
!47 = !DILocation(line: 9, column: 22, scope: !7)
!48 = !DILocation(line: 9, column: 19, scope: !7)
!49 = !DILocation(line: 9, column: 43, scope: !7)
!50 = !DILocation(line: 10, column: 28, scope: !7)
!51 = !DILocation(line: 10, column: 23, scope: !7)
!52 = !{float 3.000000e+00}
!53 = !DILocation(line: 10, column: 47, scope: !7)
!54 = !DILocation(line: 10, column: 37, scope: !7)
!55 = !DILocation(line: 10, column: 35, scope: !7)
!56 = !DILocation(line: 10, column: 21, scope: !7)
!57 = !DILocation(line: 10, column: 53, scope: !7)
!58 = !DILocation(line: 11, column: 34, scope: !7)
!59 = !{!60, !60, i64 0}
!60 = !{!"short", !24, i64 0}
!61 = !DILocation(line: 11, column: 16, scope: !7)
!62 = !DILocation(line: 12, column: 5, scope: !7)
!63 = !DILocation(line: 0, scope: !7)
!64 = !DILocation(line: 7, column: 29, scope: !7)
!65 = distinct !{!65, !16, !66}
!66 = !DILocation(line: 13, column: 3, scope: !7)
!67 = !DISubprogram(name: "get_global_id", scope: !1, file: !1, line: 4, type: !8, flags: DIFlagArtificial | DIFlagPrototyped, spFlags: DISPFlagOptimized)
!68 = !DISubprogram(name: "sqrt", scope: !1, file: !1, line: 10, type: !8, flags: DIFlagArtificial | DIFlagPrototyped, spFlags: DISPFlagOptimized)
!69 = !DISubprogram(name: "atomic_add", scope: !1, file: !1, line: 11, type: !8, flags: DIFlagArtificial | DIFlagPrototyped, spFlags: DISPFlagOptimized)
!70 = !DISubprogram(name: "get_local_id", scope: !1, file: !1, line: 14, type: !8, flags: DIFlagArtificial | DIFlagPrototyped, spFlags: DISPFlagOptimized)
!71 = !DISubprogram(name: "barrier", scope: !1, file: !1, line: 16, type: !8, flags: DIFlagArtificial | DIFlagPrototyped, spFlags: DISPFlagOptimized)
!72 = !DISubprogram(name: "vstore4", scope: !1, file: !1, line: 17, type: !8, flags: DIFlagArtificial | DIFlagPrototyped, spFlags: DISPFlagOptimized)
