# Sums the logs of one target's processes into a row of the table, or with `json` set into an object.
# The other variables are those of `add_row` in fuzz/campaign.

/^#[0-9]+/ {
    executions[FILENAME] = substr($1, 2)
    if ($3 == "ft:" && $4 > features) features = $4
}
/^stat::number_of_executed_units/ { executions[FILENAME] = $2 }
# The target logs its running totals, so the last line of each log counts.
/^totals: / { for (i = 2; i < NF; i += 2) totals[FILENAME, $i] = $(i + 1) }

function average(key,    file, sum, inputs) {
    for (file in executions) {
        sum += totals[file, key]
        inputs += totals[file, "inputs"]
    }
    return inputs ? sum / inputs : 0
}

function string_or_null(text) { return text == "" ? "null" : "\"" text "\"" }

END {
    for (file in executions) all += executions[file]
    if (json) {
        printf "    {\"name\": \"%s\", \"executions\": %.0f, \"cpu_seconds\": %.2f, \"replay_cpu_seconds\": %.2f, ", \
            target, all, cpu, replay_cpu
        printf "\"features\": %d, \"corpus\": %d, ", features, corpus
        printf "\"average\": {\"operations\": %.1f, \"runs\": %.2f, \"with_threads\": %.4f, \"undecided\": %.4f}, ", \
            average("operations"), average("runs"), average("with_threads"), average("undecided")
        printf "\"finding\": %s, \"token\": %s}", string_or_null(finding), string_or_null(token)
    } else {
        printf "%-9s %7.0f %11.0f %9.0f %9d %7d %11.1f %5.1f %7.0f%% %9.1f%%  %s", \
            target, cpu, all, (cpu > 0 ? all / cpu : 0), features, corpus, average("operations"), average("runs"), \
            100 * average("with_threads"), 100 * average("undecided"), (finding == "" ? "nothing" : finding)
    }
}
