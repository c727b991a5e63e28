export const APPROVAL = { verdict: 'APPROVE', summary: 'Fine.', findings: [] };

/** Each is a step for the stand-in: a way in which the CLI can end. */
export const apiError = (status, result, more) => ({
  exit: 1,
  result: { is_error: true, api_error_status: status, terminal_reason: 'api_error', result, ...more },
});
export const ended = (subtype, exit = 1) => ({
  exit,
  result: { is_error: true, subtype, result: null, errors: ['no'] },
});
