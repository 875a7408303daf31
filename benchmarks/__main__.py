import argparse
import sys

from benchmarks import harness

if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks", description="Run Tallygram and its peers in turn.")
    parser.add_argument("names", nargs="*", help="run the comparisons whose names start with any of these")
    parser.add_argument("--list", action="store_true", help="only list the comparisons")
    parser.add_argument("--no-peers", action="store_true", help="time Tallygram alone")
    options = parser.parse_args()
    every = list(harness.comparisons())
    chosen = [(module, job) for module, job in every if job.name.startswith(tuple(options.names) or "")]
    if options.list or not chosen:
        print(*(job.name for _, job in chosen or every), sep="\n")
        sys.exit(not chosen)
    print("| Job | Contender | Seconds | Peak MB | We are faster by | Our share of its memory | Answer |")
    print("| --- | --- | --: | --: | --: | --: | --- |")
    agreed = [harness.run(module, job, with_peers=not options.no_peers) for module, job in chosen]
    sys.exit(not all(agreed))
