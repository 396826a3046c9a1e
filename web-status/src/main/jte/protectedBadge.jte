@param dev.rekindle.dp.protection.internal.Protection database
<span class="badge ${database.isProtected() ? "good" : "bad"}">${database.isProtected() ? "Protected" : "Not protected"}</span>
