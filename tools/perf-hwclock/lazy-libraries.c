// SPDX-License-Identifier: GPL-2.0
/*
 * Most runs need few of these libraries, and loading them all takes about as long as
 * decoding a short trace. So the command is not linked with them. Each function that it
 * calls has a stub here, which loads the library and passes the call on. The compiler
 * checks a stub against the library's header, and the linker reports a missing one.
 * The build writes the libraries' file names to sonames.h.
 */
#include <Zydis/Zydis.h>
#include <dlfcn.h>
#include <elfutils/libdwfl.h>
#include <err.h>
#include <event-parse.h>
#include <math.h>
#include <protobuf-c/protobuf-c.h>
#include <stdlib.h>
#include <zstd.h>

#include "lazy-libraries.h"
#include "sonames.h"

static void *or_exit(void *result)
{
	if (!result)
		errx(EXIT_FAILURE, "%s", dlerror());
	return result;
}

static void *load(const char *library)
{
	return or_exit(dlopen(library, RTLD_LAZY));
}

void load_lazy_libraries(void)
{
	load(LIBDW);
	load(LIBM);
	load(LIBPROTOBUF_C);
	load(LIBTRACEEVENT);
	load(LIBZSTD);
	load(LIBZYDIS);
}

/* Types of parameters that cannot be written before a name. */
typedef Dwarf_Op three_ops[3];
typedef ZydisDecodedOperand all_operands[ZYDIS_MAX_OPERAND_COUNT];
typedef int removed_fn(Dwfl_Module *, void *, const char *, Dwarf_Addr, void *);

/* clang-format off */
/* EACH_N(f, types...) applies f to each of N types and a name for it. */
#define EACH_0(f, type) f##_NONE
#define EACH_1(f, type) f(type, a)
#define EACH_2(f, type, ...) f(type, b), EACH_1(f, __VA_ARGS__)
#define EACH_3(f, type, ...) f(type, c), EACH_2(f, __VA_ARGS__)
#define EACH_4(f, type, ...) f(type, d), EACH_3(f, __VA_ARGS__)
#define EACH_5(f, type, ...) f(type, e), EACH_4(f, __VA_ARGS__)
#define EACH_6(f, type, ...) f(type, g), EACH_5(f, __VA_ARGS__)
#define EACH_7(f, type, ...) f(type, h), EACH_6(f, __VA_ARGS__)
#define EACH_8(f, type, ...) f(type, i), EACH_7(f, __VA_ARGS__)
#define PARAMETER(type, name) type name
#define PARAMETER_NONE void
#define ARGUMENT(type, name) name
#define ARGUMENT_NONE

/* The stub of a function with @count parameters, whose types follow. */
#define STUB(library, result, name, count, ...)				\
	result name(EACH_##count(PARAMETER, __VA_ARGS__))		\
	{								\
		static __typeof__(name) *_Atomic real;			\
									\
		if (!real)						\
			real = or_exit(dlsym(load(library), #name));	\
		return real(EACH_##count(ARGUMENT, __VA_ARGS__));	\
	}

STUB(LIBDW, Dwarf_Attribute *, dwarf_attr, 3, Dwarf_Die *, unsigned int, Dwarf_Attribute *)
STUB(LIBDW, Dwarf_Attribute *, dwarf_attr_integrate, 3,
     Dwarf_Die *, unsigned int, Dwarf_Attribute *)
STUB(LIBDW, int, dwarf_cfi_addrframe, 3, Dwarf_CFI *, Dwarf_Addr, Dwarf_Frame **)
STUB(LIBDW, int, dwarf_cfi_end, 1, Dwarf_CFI *)
STUB(LIBDW, int, dwarf_child, 2, Dwarf_Die *, Dwarf_Die *)
STUB(LIBDW, int, dwarf_cu_info, 8, Dwarf_CU *, Dwarf_Half *, uint8_t *, Dwarf_Die *,
     Dwarf_Die *, uint64_t *, uint8_t *, uint8_t *)
STUB(LIBDW, const char *, dwarf_diename, 1, Dwarf_Die *)
STUB(LIBDW, const char *, dwarf_filesrc, 4, Dwarf_Files *, size_t, Dwarf_Word *, Dwarf_Word *)
STUB(LIBDW, const char *, dwarf_formstring, 1, Dwarf_Attribute *)
STUB(LIBDW, int, dwarf_formudata, 2, Dwarf_Attribute *, Dwarf_Word *)
STUB(LIBDW, int, dwarf_frame_cfa, 3, Dwarf_Frame *, Dwarf_Op **, size_t *)
STUB(LIBDW, int, dwarf_frame_info, 4, Dwarf_Frame *, Dwarf_Addr *, Dwarf_Addr *, bool *)
STUB(LIBDW, int, dwarf_frame_register, 5, Dwarf_Frame *, int, three_ops, Dwarf_Op **, size_t *)
STUB(LIBDW, Dwarf_CFI *, dwarf_getcfi_elf, 1, Elf *)
STUB(LIBDW, Elf *, dwarf_getelf, 1, Dwarf *)
STUB(LIBDW, Dwarf_Line *, dwarf_getsrc_die, 2, Dwarf_Die *, Dwarf_Addr)
STUB(LIBDW, int, dwarf_getsrcfiles, 3, Dwarf_Die *, Dwarf_Files **, size_t *)
STUB(LIBDW, int, dwarf_haspc, 2, Dwarf_Die *, Dwarf_Addr)
STUB(LIBDW, int, dwarf_lineno, 2, Dwarf_Line *, int *)
STUB(LIBDW, const char *, dwarf_linesrc, 3, Dwarf_Line *, Dwarf_Word *, Dwarf_Word *)
STUB(LIBDW, int, dwarf_siblingof, 2, Dwarf_Die *, Dwarf_Die *)
STUB(LIBDW, int, dwarf_tag, 1, Dwarf_Die *)
STUB(LIBDW, Dwfl *, dwfl_begin, 1, const Dwfl_Callbacks *)
STUB(LIBDW, void, dwfl_end, 1, Dwfl *)
STUB(LIBDW, Dwarf_Die *, dwfl_module_addrdie, 3, Dwfl_Module *, Dwarf_Addr, Dwarf_Addr *)
STUB(LIBDW, Dwarf_CFI *, dwfl_module_dwarf_cfi, 2, Dwfl_Module *, Dwarf_Addr *)
STUB(LIBDW, Dwarf_CFI *, dwfl_module_eh_cfi, 2, Dwfl_Module *, Dwarf_Addr *)
STUB(LIBDW, Dwarf *, dwfl_module_getdwarf, 2, Dwfl_Module *, Dwarf_Addr *)
STUB(LIBDW, const char *, dwfl_module_getsym_info, 7, Dwfl_Module *, int, GElf_Sym *,
     GElf_Addr *, GElf_Word *, Elf **, Dwarf_Addr *)
STUB(LIBDW, int, dwfl_module_getsymtab, 1, Dwfl_Module *)
STUB(LIBDW, const char *, dwfl_module_info, 8, Dwfl_Module *, void ***, Dwarf_Addr *,
     Dwarf_Addr *, Dwarf_Addr *, Dwarf_Addr *, const char **, const char **)
STUB(LIBDW, Dwarf_Die *, dwfl_module_nextcu, 3, Dwfl_Module *, Dwarf_Die *, Dwarf_Addr *)
STUB(LIBDW, int, dwfl_offline_section_address, 8, Dwfl_Module *, void **, const char *,
     Dwarf_Addr, const char *, GElf_Word, const GElf_Shdr *, Dwarf_Addr *)
STUB(LIBDW, int, dwfl_report_end, 3, Dwfl *, removed_fn *, void *)
STUB(LIBDW, Dwfl_Module *, dwfl_report_module, 4, Dwfl *, const char *, Dwarf_Addr, Dwarf_Addr)
STUB(LIBDW, int, dwfl_standard_find_debuginfo, 8, Dwfl_Module *, void **, const char *,
     Dwarf_Addr, const char *, const char *, GElf_Word, char **)

/* Which other functions of libm are not inlined depends on the compiler; for those it is linked. */
STUB(LIBM, double, fmax, 2, double, double)
STUB(LIBM, double, fmin, 2, double, double)
STUB(LIBM, double, ldexp, 2, double, int)
STUB(LIBM, long long, llround, 1, double)
STUB(LIBM, double, round, 1, double)

STUB(LIBPROTOBUF_C, void, protobuf_c_message_free_unpacked, 2,
     ProtobufCMessage *, ProtobufCAllocator *)
STUB(LIBPROTOBUF_C, size_t, protobuf_c_message_get_packed_size, 1, const ProtobufCMessage *)
STUB(LIBPROTOBUF_C, size_t, protobuf_c_message_pack, 2, const ProtobufCMessage *, uint8_t *)
STUB(LIBPROTOBUF_C, size_t, protobuf_c_message_pack_to_buffer, 2,
     const ProtobufCMessage *, ProtobufCBuffer *)
STUB(LIBPROTOBUF_C, ProtobufCMessage *, protobuf_c_message_unpack, 4,
     const ProtobufCMessageDescriptor *, ProtobufCAllocator *, size_t, const uint8_t *)

STUB(LIBTRACEEVENT, struct tep_handle *, tep_alloc, 0, void)
STUB(LIBTRACEEVENT, struct tep_format_field *, tep_find_any_field, 2,
     struct tep_event *, const char *)
STUB(LIBTRACEEVENT, struct tep_event *, tep_find_event, 2, struct tep_handle *, int)
STUB(LIBTRACEEVENT, struct tep_format_field *, tep_find_field, 2, struct tep_event *, const char *)
STUB(LIBTRACEEVENT, void, tep_free, 1, struct tep_handle *)
STUB(LIBTRACEEVENT, enum tep_errno, tep_parse_event, 4,
     struct tep_handle *, const char *, unsigned long, const char *)
STUB(LIBTRACEEVENT, enum tep_errno, tep_parse_format, 5,
     struct tep_handle *, struct tep_event **, const char *, unsigned long, const char *)

STUB(LIBZSTD, size_t, ZSTD_DCtx_setParameter, 3, ZSTD_DCtx *, ZSTD_dParameter, int)
STUB(LIBZSTD, ZSTD_DCtx *, ZSTD_createDCtx, 0, void)
STUB(LIBZSTD, size_t, ZSTD_decompressStream, 3, ZSTD_DStream *, ZSTD_outBuffer *, ZSTD_inBuffer *)
STUB(LIBZSTD, size_t, ZSTD_freeDCtx, 1, ZSTD_DCtx *)
STUB(LIBZSTD, const char *, ZSTD_getErrorName, 1, size_t)
STUB(LIBZSTD, unsigned int, ZSTD_isError, 1, size_t)

STUB(LIBZYDIS, ZyanStatus, ZydisDecoderDecodeFull, 5, const ZydisDecoder *, const void *,
     ZyanUSize, ZydisDecodedInstruction *, all_operands)
STUB(LIBZYDIS, ZyanStatus, ZydisDecoderDecodeInstruction, 5, const ZydisDecoder *,
     ZydisDecoderContext *, const void *, ZyanUSize, ZydisDecodedInstruction *)
STUB(LIBZYDIS, ZyanStatus, ZydisDecoderEnableMode, 3, ZydisDecoder *, ZydisDecoderMode, ZyanBool)
STUB(LIBZYDIS, ZyanStatus, ZydisDecoderInit, 3, ZydisDecoder *, ZydisMachineMode, ZydisStackWidth)
/* clang-format on */
