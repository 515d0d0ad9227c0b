// Covers hooks too. A timeout is only a net for hangs: no test asserts on it.
const scenario = /[\\/]test[\\/](e2e|soak)[\\/]/.test(expect.getState().testPath);
jest.setTimeout((scenario ? 20 : 2) * 60_000);
