# The simulated nvidia-smi: awk -f nvidia_smi.awk STATE [ARGUMENTS]. simulated_gpus.py writes the state.
# It is awk because a pool of simulated hosts would otherwise spend its time starting Python.

BEGIN {
    unit["memory.total"] = unit["memory.used"] = unit["memory.free"] = unit["used_gpu_memory"] = "MiB"
    unit["utilization.gpu"] = unit["utilization.memory"] = "%"
    unit["power.draw"] = unit["power.limit"] = "W"
    alias["gpu_name"] = "name"; alias["gpu_uuid"] = "uuid"; alias["gpu_bus_id"] = "pci.bus_id"
    alias["used_memory"] = "used_gpu_memory"
    read_state(ARGV[1])
    read_arguments()
    if (cards == 0) fail("No devices were found", 6)
    if (mode == "gpus" || mode == "apps") print_csv()
    else if (mode == "list") print_list()
    else if (mode == "query" && xml) print_xml()
    else print_table()
    exit 0
}

function fail(message, status) {
    print message
    exit status
}

function read_state(path,    line, cell, names, count, c, i) {
    cards = processes = 0
    count = split("uuid name memory.total memory.used memory.free utilization.gpu temperature.gpu " \
                  "compute_mode mig.mode.current", names, " ")
    while ((getline line < path) > 0) {
        split(line, cell, "\t")
        if (cell[1] == "driver") {
            driver = cell[2]; cuda = cell[3]
        } else if (cell[1] == "card") {
            c = cards++
            for (i = 1; i <= count; i++) card[c, names[i]] = cell[i + 1]
            card[c, "index"] = c
            card[c, "driver_version"] = driver
            card[c, "pci.bus_id"] = sprintf("00000000:%02X:00.0", c + 1)
            card[c, "persistence_mode"] = "Enabled"
            card[c, "pstate"] = "P0"
            card[c, "serial"] = card[c, "fan.speed"] = card[c, "compute_cap"] = "N/A"
            card[c, "power.draw"] = card[c, "power.limit"] = card[c, "utilization.memory"] = "N/A"
        } else if (cell[1] == "slice") {
            i = slices[c]++
            slice[c, i, "profile"] = cell[2]; slice[c, i, "uuid"] = cell[3]
            slice[c, i, "total"] = cell[4]; slice[c, i, "used"] = cell[5]
        } else {
            i = processes++
            slice_of[i] = cell[6]
            card_of[i] = c; type[i] = cell[5]
            process[i, "pid"] = cell[2]; process[i, "process_name"] = cell[3]; process[i, "used_gpu_memory"] = cell[4]
        }
    }
}

function read_arguments(    i, option, value, at) {
    for (i = 2; i < ARGC; i++) {
        option = ARGV[i]
        if ((at = index(option, "=")) > 0) {
            value = substr(option, at + 1); option = substr(option, 1, at - 1)
        } else if (option ~ /^(-i|--id|--format|--query-gpu|--query-compute-apps)$/) value = ARGV[++i]
        if (option == "--query-gpu") { mode = "gpus"; fields = value }
        else if (option == "--query-compute-apps") { mode = "apps"; fields = value }
        else if (option == "--format") format = value
        else if (option == "-i" || option == "--id") choose(value)
        else if (option == "-L" || option == "--list-gpus") mode = "list"
        else if (option == "-q" || option == "--query") mode = "query"
        else if (option == "-x" || option == "--xml-format") xml = 1
        else fail("The simulated nvidia-smi has no option " option, 2)
    }
}

function choose(list,    ids, count, i, c, found) {
    choosing = 1
    count = split(list, ids, ",")
    for (i = 1; i <= count; i++) {
        found = 0
        for (c = 0; c < cards; c++)
            if (ids[i] == c "" || ids[i] == card[c, "uuid"] || ids[i] == card[c, "pci.bus_id"]) found = chosen[c] = 1
        if (!found) fail("No devices were found", 6)
    }
}

function shown(c) { return !choosing || (c in chosen) }

function with_unit(value, field) { return value != "N/A" && (field in unit) ? value " " unit[field] : value }

function reading(c, field) { return with_unit(card[c, field], field) }

function print_csv(    asked, count, i, field, header, c, p) {
    if (format !~ /csv/) fail("\"--format=\" switch is missing. Please run 'nvidia-smi -h' for help.", 2)
    count = split(fields, asked, ",")
    for (i = 1; i <= count; i++) {
        field = column[i] = (asked[i] in alias) ? alias[asked[i]] : asked[i]
        if (mode == "apps" && asked[i] == "name") field = column[i] = "process_name"
        if (!((0, field) in card) && !(mode == "apps" && field ~ /^(pid|process_name|used_gpu_memory)$/))
            fail("Field \"" asked[i] "\" is not a valid field to query.\n", 2)
        header = header (i > 1 ? ", " : "") (mode == "apps" && asked[i] ~ /^gpu_/ ? asked[i] : field)
        if (field in unit) header = header " [" unit[field] "]"
    }
    if (format !~ /noheader/) print header
    if (mode == "gpus") {
        for (c = 0; c < cards; c++) if (shown(c)) print_row(count, c, -1)
    } else {
        for (p = 0; p < processes; p++) if (shown(card_of[p]) && type[p] == "C") print_row(count, card_of[p], p)
    }
}

function print_row(count, c, p,    i, value, row) {
    for (i = 1; i <= count; i++) {
        value = ((p, column[i]) in process) ? process[p, column[i]] : card[c, column[i]]
        if (value == "N/A") value = "[N/A]"
        else if (format !~ /nounits/) value = with_unit(value, column[i])
        row = row (i > 1 ? ", " : "") value
    }
    print row
}

function print_list(    c, s) {
    for (c = 0; c < cards; c++) if (shown(c)) {
        print "GPU " c ": " card[c, "name"] " (UUID: " card[c, "uuid"] ")"
        for (s = 0; s < slices[c]; s++)
            printf "  MIG %-11s Device %2d: (UUID: %s)\n", slice[c, s, "profile"], s, slice[c, s, "uuid"]
    }
}

function print_table(    c, p) {
    print "| NVIDIA-SMI " driver " (simulated)    Driver Version: " driver "    CUDA Version: " cuda " |"
    for (c = 0; c < cards; c++) if (shown(c))
        printf "| %3d  %-36s %3dC  %10s / %-10s %5s |\n", c, card[c, "name"], card[c, "temperature.gpu"],
            reading(c, "memory.used"), reading(c, "memory.total"), reading(c, "utilization.gpu")
    for (p = 0; p < processes; p++) if (shown(card_of[p]))
        printf "| %3d  %8d  %s  %-48s %7d MiB |\n", card_of[p], process[p, "pid"], type[p],
            process[p, "process_name"], process[p, "used_gpu_memory"]
}

function tag(name, content) { return "<" name ">" content "</" name ">" }

function escaped(text) {
    gsub(/&/, "\\&amp;", text); gsub(/</, "\\&lt;", text)
    return text
}

# As on real cards, a slice's GPU instance is not numbered by its index.
function instance(s) {
    return tag("gpu_instance_id", s == "" ? "N/A" : s + 3) tag("compute_instance_id", s == "" ? "N/A" : 0)
}

function print_slices(c,    s) {
    print "<mig_devices>"
    for (s = 0; s < slices[c]; s++)
        print tag("mig_device", tag("index", s) instance(s) \
                  tag("fb_memory_usage", tag("total", slice[c, s, "total"] " MiB") tag("used", slice[c, s, "used"] " MiB")))
    print "</mig_devices>"
}

function print_xml(    c, p) {
    print "<?xml version=\"1.0\" ?>\n<nvidia_smi_log>"
    print tag("driver_version", driver) tag("cuda_version", cuda) tag("attached_gpus", cards)
    for (c = 0; c < cards; c++) if (shown(c)) {
        print "<gpu id=\"" card[c, "pci.bus_id"] "\">"
        print tag("product_name", escaped(card[c, "name"])) tag("uuid", card[c, "uuid"])
        print tag("mig_mode", tag("current_mig", card[c, "mig.mode.current"]))
        print_slices(c)
        print tag("fb_memory_usage", tag("total", reading(c, "memory.total")) \
                  tag("used", reading(c, "memory.used")) tag("free", reading(c, "memory.free")))
        print tag("compute_mode", card[c, "compute_mode"])
        print tag("utilization", tag("gpu_util", reading(c, "utilization.gpu")))
        print tag("temperature", tag("gpu_temp", card[c, "temperature.gpu"] " C"))
        print "<processes>"
        for (p = 0; p < processes; p++) if (card_of[p] == c)
            print tag("process_info", instance(slice_of[p]) tag("pid", process[p, "pid"]) tag("type", type[p]) \
                      tag("process_name", escaped(process[p, "process_name"])) \
                      tag("used_memory", process[p, "used_gpu_memory"] " MiB"))
        print "</processes>\n</gpu>"
    }
    print "</nvidia_smi_log>"
}
