@param String since
<p id="stale" class="note bad" role="alert">This page has been stale since <time>${since}</time>, because the operator cannot reach the API server. It recovers by itself.</p>
