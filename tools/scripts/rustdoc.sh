#!/usr/bin/env bash
# A stable rustdoc lets a `compile_fail` doctest pass on any error. This one holds it to its code.
RUSTC_BOOTSTRAP=1 exec rustdoc "$@"
