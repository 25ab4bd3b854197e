# SPDX-License-Identifier: GPL-2.0
#
# The front door. Documentation/arch/x86/amd-ibs/testing.rst and packaging.rst
# describe the targets and their options.

RIG := tools/testing/ibs-rig
OVERLAY := tools/overlay

# Options reach the scripts through the environment, as the text that was typed.
OPTIONS := ACCEL ALLOW APPEND BUILD CMD CONFIG CPU DEB DEBUG DRIVER KERNEL LINUX MEM O \
	   OUT QEMU_ARGS SHARE SMP T TAG TIMEOUT TRIM
$(foreach o,$(OPTIONS),$(eval override $o := $$(value $o)))
export $(OPTIONS)
MAKEOVERRIDES :=

.PHONY: help demo build run shell test list soak bench check variants review \
	install uninstall patches deb bundle
.NOTPARALLEL:

help: ## This list
	@sed -n 's/^\([a-z]*\):.*## /\1\t/p' Makefile | expand -t12

demo: ## Profile a workload in a guest and show the reports [CPU= KERNEL=]
	@$(RIG)/run.sh '"$$RIG_TOP"/$(RIG)/demo.sh'

build: ## Install, fetch and build what a guest needs [BUILD= KERNEL= DRIVER= DEBUG=1]
	@$(RIG)/build.sh

run: ## Run CMD='...' in a guest [CPU= KERNEL= DRIVER=stock DEBUG=1 SMP= ACCEL=]
	@$(RIG)/run.sh "$$CMD"

shell: ## A prompt in a guest
	@$(RIG)/run.sh --shell

test: ## Run the tests [T='glob ...' CPU= TAG= KERNEL= DEBUG=1]
	@$(RIG)/test.sh

list: ## List the tests
	@$(RIG)/test.sh --list

soak: ## Run the long tests
	@TAG=soak $(RIG)/test.sh

bench: ## Measure our kernel and the stock kernel side by side [KERNEL=]
	@$(RIG)/bench/run.sh

check: ## checkpatch, shellcheck, kernel-doc, sparse and W=1 [T=]
	@$(RIG)/check.sh

variants: ## Compile the driver in unusual configurations [T= KERNEL=]
	@$(RIG)/variants.sh

review: ## Lint, apply, compile and test the patch series [T= KERNEL=]
	@$(RIG)/review.sh

install: ## Put the overlay into the kernel tree LINUX=dir
	@$(OVERLAY)/install.sh "$$LINUX"

uninstall: ## Take it out again
	@$(OVERLAY)/uninstall.sh "$$LINUX"

patches: ## Write a series for git am [LINUX=dir or KERNEL=, O=dir]
	@$(RIG)/package.sh patches

deb: ## Build a Debian kernel package [CONFIG=file TRIM=lsmod-file KERNEL= O=dir]
	@$(RIG)/package.sh deb

bundle: ## Build the test bundle for owners of real hardware [O=dir]
	@$(RIG)/bundle/build.sh
