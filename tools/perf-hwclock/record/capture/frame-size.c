// SPDX-License-Identifier: GPL-2.0
#include <Zydis/Zydis.h>
#include <dwarf.h>
#include <stdlib.h>

#include "frame-size.h"
#include "symbols/unwind.h"

#define MAX_ROWS 256
/* The return address and the caller's frame pointer. */
#define SAVED_BYTES 16

/* A row of the unwind table, whose frame starts at a register plus an offset. */
struct row {
	uint64_t start, base, offset;
};

static bool find_row(Dwarf_CFI *cfi, uint64_t address, struct row *row)
{
	Dwarf_Frame *frame;
	Dwarf_Op *ops;
	size_t count;
	bool found;

	if (dwarf_cfi_addrframe(cfi, address, &frame))
		return false;
	found = dwarf_frame_info(frame, &row->start, NULL, NULL) >= 0 &&
		!dwarf_frame_cfa(frame, &ops, &count) && count == 1 &&
		ops->atom == DW_OP_bregx;
	if (found) {
		row->base = ops->number;
		row->offset = ops->number2;
	}
	free(frame);
	return found;
}

uint64_t frame_setup_before(Dwarf_CFI *cfi, uint64_t address)
{
	struct row row, before;

	if (!find_row(cfi, address, &row) || row.base != UNWIND_BP)
		return 0;
	for (int i = 0; i < MAX_ROWS && find_row(cfi, row.start - 1, &before);
	     i++) {
		if (before.base == UNWIND_SP && before.offset == SAVED_BYTES)
			return row.base == UNWIND_BP ? row.start : 0;
		row = before;
	}
	return 0;
}

/* Add what the instruction takes from the stack to @bytes. False if that is not a constant. */
static bool add_growth(const ZydisDecodedInstruction *instruction,
		       const ZydisDecodedOperand *operands, uint64_t *bytes)
{
	int64_t amount = operands[1].imm.value.s;

	if (instruction->mnemonic == ZYDIS_MNEMONIC_PUSH) {
		*bytes += sizeof(uint64_t);
		return true;
	}
	if (!instruction->operand_count_visible ||
	    operands[0].type != ZYDIS_OPERAND_TYPE_REGISTER ||
	    operands[0].reg.value != ZYDIS_REGISTER_RSP)
		return true;
	switch (instruction->mnemonic) {
	case ZYDIS_MNEMONIC_ADD:
	case ZYDIS_MNEMONIC_SUB:
		if (operands[1].type != ZYDIS_OPERAND_TYPE_IMMEDIATE)
			return false;
		if (instruction->mnemonic == ZYDIS_MNEMONIC_ADD)
			amount = -amount;
		/* What is given back was a call's arguments, or is part of a return. */
		if (amount > 0)
			*bytes += amount;
		return true;
	case ZYDIS_MNEMONIC_LEA:
		return operands[1].mem.base == ZYDIS_REGISTER_RBP;
	default:
		return !(operands[0].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE);
	}
}

/*
 * The frame is what the function takes before its first branch. Whatever it
 * pushes after the last branch before the end are the present call's arguments.
 */
bool frame_size_after(const uint8_t *code, size_t size, uint64_t *frame_size)
{
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	ZydisDecodedInstruction instruction;
	uint64_t frame = 0, arguments = 0, *bytes = &frame;
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64,
			 ZYDIS_STACK_WIDTH_64);
	for (size_t at = 0; at < size;) {
		if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(
			    &decoder, code + at, size - at, &instruction,
			    operands)) ||
		    !add_growth(&instruction, operands, bytes))
			return false;
		at += instruction.length;
		if (at < size &&
		    instruction.meta.branch_type != ZYDIS_BRANCH_TYPE_NONE) {
			bytes = &arguments;
			arguments = 0;
		}
	}
	*frame_size = frame + arguments;
	return true;
}
