# Shortens the output of `go test -v` to failures, skips and a line for each package.
/^=== (RUN|CONT|NAME|PAUSE) / { test = $3; next }
/^ *--- PASS: / { passed++; delete said[$3]; next }
/^ *--- SKIP: / { skipped++; print; printf "%s", said[$3]; delete said[$3]; next }
/^ *--- FAIL: / { failed++; print; printf "%s", said[$3]; delete said[$3]; next }
/^(PASS|FAIL)$/ || /^\?/ { next }
/^(ok|FAIL)[ \t]/ {
  # What is left belongs to a test that never ended: a panic, a time-out or a build error.
  if ($1 == "FAIL") for (name in said) printf "%s", said[name]
  split("", said); test = ""; print; next
}
{ said[test] = said[test] $0 "\n" }
END { printf "%d passed, %d failed, %d skipped\n", passed, failed, skipped }
