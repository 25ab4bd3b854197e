# SPDX-License-Identifier: GPL-2.0
#
# Add up derived events from the fields that "perf report -D" decodes, and print
# "EVENT SAMPLES ESTIMATE" for each that occurred. A sample's registers come
# ahead of the line with its period.

function count(event, happened, cycles)
{
	if (!happened)
		return
	samples[event]++
	estimate[event] += period * (cycles == "" ? 1 : cycles)
}

function op(	mem, cached, tlb)
{
	mem = f["LdOp"] || f["StOp"]
	cached = mem && !f["DcUcMemAcc"]
	tlb = mem && f["DcLinAddrValid"] && ("DcL1TlbMiss" in f)
	count("IBS_OP_ALL", 1)
	count("IBS_OP_TAG_TO_RETIRE", 1, f["TagToRetCtr"])
	count("IBS_OP_COMP_TO_RET", 1, f["CompToRetCtr"])
	count("IBS_OP_BRANCH_RETIRED", f["BrnRet"])
	count("IBS_OP_MISPREDICTED_BRANCH", f["OpBrnMisp"])
	count("IBS_OP_TAKEN_BRANCH", f["OpBrnTaken"])
	count("IBS_OP_MISPREDICTED_BRANCH_TAKEN", f["OpBrnMisp"] && f["OpBrnTaken"])
	count("IBS_OP_RETURNS", f["OpReturn"])
	count("IBS_OP_MISPREDICTED_RETURNS", f["OpReturn"] && f["OpBrnMisp"])
	count("IBS_OP_ALL_LOAD_STORE", mem)
	count("IBS_OP_LOAD", f["LdOp"])
	count("IBS_OP_STORE", f["StOp"])
	count("IBS_OP_L1_DTLB_HITS", tlb && !f["DcL1TlbMiss"])
	count("IBS_OP_L1_DTLB_MISS_L2_DTLB_HIT", tlb && f["DcL1TlbMiss"] && !f["DcL2TlbMiss"])
	count("IBS_OP_L1_L2_DTLB_MISS", tlb && f["DcL1TlbMiss"] && f["DcL2TlbMiss"])
	count("IBS_OP_L1_DTLB_2M", tlb && !f["DcL1TlbMiss"] &&
	      (f["DcL1TlbHit2M"] || f["DcPageSize"] == "2M"))
	count("IBS_OP_DATA_CACHE_MISS", cached && f["DcMiss"])
	count("IBS_OP_DATA_HITS", cached && !f["DcMiss"])
	count("IBS_OP_DC_LOAD_LAT", cached && f["LdOp"] && f["DcMiss"], f["DcMissLat"])
	count("IBS_OP_MISALIGNED_DATA_ACC", mem && f["DcMisAcc"])
	count("IBS_OP_DCUC_MEM_ACC", mem && f["DcUcMemAcc"])
	count("IBS_OP_DCWC_MEM_ACC", mem && f["DcWcMemAcc"])
	count("IBS_OP_LOCKED", mem && f["DcLockedOp"])
	count("IBS_OP_MAB_HIT", mem && f["DcMissNoMabAlloc"])
}

function fetch()
{
	count("IBS_FETCH_ALL", 1)
	count("IBS_FETCH_COMPLETED", f["Comp"])
	count("IBS_FETCH_LATENCY", "Lat" in f, f["Lat"])
	count("IBS_FETCH_ICACHE_HITS", ("IcMiss" in f) && f["Comp"] && !f["IcMiss"])
	count("IBS_FETCH_2M_PAGE", f["L1TlbPgSz"] == "2MB")
	count("IBS_FETCH_1G_PAGE", f["L1TlbPgSz"] == "1GB")
}

/^ibs_(op|fetch)_/ {
	unit = $1
	for (i = 3; i < NF; i++)
		if ($i ~ /^[A-Z]/)
			f[$i] = $(i + 1)
}

/PERF_RECORD_SAMPLE/ && unit {
	for (i = 1; i < NF; i++)
		if ($i == "period:")
			period = $(i + 1)
	if (unit ~ /op/)
		op()
	else
		fetch()
	unit = ""
	split("", f)
}

END {
	for (event in samples)
		printf "%s %d %.0f\n", event, samples[event], estimate[event]
}
