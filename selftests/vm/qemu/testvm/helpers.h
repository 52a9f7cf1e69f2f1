/* SPDX-License-Identifier: GPL-2.0 */
/* What translated code calls. QEMU includes this once for each use of it. */
DEF_HELPER_FLAGS_4(testvm_branch, TCG_CALL_NO_WG, void, env, i32, tl, tl)
DEF_HELPER_FLAGS_1(testvm_far, TCG_CALL_NO_WG, void, env)
DEF_HELPER_FLAGS_2(testvm_after_wrmsr, TCG_CALL_NO_WG, void, env, tl)
DEF_HELPER_FLAGS_4(testvm_ptwrite, TCG_CALL_NO_WG, void, env, tl, tl, i32)
DEF_HELPER_4(testvm_tsx_vmx, void, env, i32, tl, tl)
