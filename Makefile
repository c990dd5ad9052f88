PREFIX ?= /usr/local
RELEASE := .build/release/scheduler
DEBUG := .build/debug/scheduler
STRICT := -Xswiftc -warnings-as-errors
SWIFT_FILES := Package.swift Sources Plugins Tests Examples Benchmarks

.PHONY: help demo run build test lint format bench torture install package clean

help: ## List the tasks
	@sed -n 's/^\([a-z]*\):.*## /\1\t/p' Makefile | expand -t 10

demo: build ## Run plugins.yaml once on sample replies: no key, no network, no state
	@SCHEDULER_STATE=none $(RELEASE) run --once --replay Examples/demo

run: build ## Run plugins.yaml live; without keys it follows Hacker News
	@$(RELEASE) run

build: ## Install Debian's libraries and build .build/release/scheduler
	@scripts/install-packages build
	@swift build -c release --static-swift-stdlib --product scheduler $(STRICT) >&2

test: ## Install what the tests need, and run them
	@scripts/install-packages test
	@scripts/install-python Tests/EndToEnd/requirements.txt
	@scripts/install-python Tests/EndToEnd/requirements-tap.txt .build/tap
	swift build --build-tests $(STRICT) -Xswiftc -DCHECK_THREADS
	scripts/with-postgres swift test --skip-build
	.build/debug/simulation 0 300
	SCHEDULER=$(DEBUG) scripts/with-postgres .build/python/bin/pytest -q -p no:cacheprovider Tests/EndToEnd

lint: ## Check the layout of all code, the page's files, and the types of the Python that is no test
	@scripts/install-packages lint
	@scripts/install-python scripts/requirements.txt
	swift format lint --strict --parallel --recursive $(SWIFT_FILES)
	scripts/lint-page
	.build/python/bin/ruff check .
	.build/python/bin/ruff format --check .
	.build/python/bin/mypy $$(git ls-files '*.py' | grep -v '^Tests/EndToEnd/')

format: ## Lay out all code
	@scripts/install-python scripts/requirements.txt
	swift format --in-place --parallel --recursive $(SWIFT_FILES)
	.build/python/bin/ruff format .

bench: build ## Measure against the peers; WORKS="rss idle" picks some
	@scripts/install-packages bench
	@scripts/install-python Benchmarks/requirements.txt
	@POSTGRES_FSYNC=on scripts/with-postgres .build/python/bin/python Benchmarks/run.py $(WORKS)

torture: $(if $(SCHEDULER),,build) ## Kills, bad servers, full disks, fuzzers and sanitizers; SHORT=1 or PARTS="kills" for less
	@SCHEDULER=$(or $(SCHEDULER),$(RELEASE)) Tests/Torture/run $(if $(SHORT),--short) $(PARTS)

install: build ## Install the program, its manual, completions and systemd unit under PREFIX
	install -D -s $(RELEASE) $(DESTDIR)$(PREFIX)/bin/scheduler
	$(RELEASE) completions man | install -D -m 644 /dev/stdin $(DESTDIR)$(PREFIX)/share/man/man1/scheduler.1
	$(RELEASE) completions bash | install -D -m 644 /dev/stdin $(DESTDIR)$(PREFIX)/share/bash-completion/completions/scheduler
	$(RELEASE) completions zsh | install -D -m 644 /dev/stdin $(DESTDIR)$(PREFIX)/share/zsh/$(if $(filter /usr,$(PREFIX)),vendor-completions,site-functions)/_scheduler
	$(RELEASE) completions fish | install -D -m 644 /dev/stdin $(DESTDIR)$(PREFIX)/share/fish/vendor_completions.d/scheduler.fish
	sed 's#/usr/bin/#$(PREFIX)/bin/#' packaging/scheduler.service | install -D -m 644 /dev/stdin $(DESTDIR)$(PREFIX)/lib/systemd/system/scheduler.service
	install -D -m 644 -t $(DESTDIR)$(PREFIX)/share/doc/scheduler README.md packaging/plugins.yaml
	cp -r docs Plugins Examples $(DESTDIR)$(PREFIX)/share/doc/scheduler
	find $(DESTDIR)$(PREFIX)/share/doc/scheduler/Plugins \( -name '*.swift' -o -name cases \) -prune -exec rm -r {} +

package: build ## Make a .deb, and an archive that needs only glibc, in .build/
	@scripts/install-packages package
	@scripts/make-package

clean: ## Remove all that was built
	rm -rf .build
