const { basename } = require("node:path");
const Sequencer = require("@jest/test-sequencer").default;

// These deploy often, or spend minutes in a cloud provider's own polling.
// A fresh clone has no timings that would tell jest so.
const SLOWEST_FIRST = [
  /rehearse|tutorial|aks|eject|upgrade|eks-two-stacks|eks-full|resume-destroy/,
  /eks|aws|package|python|operators|engines|controllers|differential|pipeline|credentials|nodes/,
  /gke|day-two|converge|failed-deploys|moves|ownership|recovery|teardown/,
];

function rank(test) {
  const index = SLOWEST_FIRST.findIndex((pattern) => pattern.test(basename(test.path)));
  return index < 0 ? SLOWEST_FIRST.length : index;
}

module.exports = class extends Sequencer {
  async sort(tests) {
    return (await super.sort(tests)).sort((a, b) => rank(a) - rank(b));
  }
};
